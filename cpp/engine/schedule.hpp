// Decides what a plan computes, in which groups and in which order.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/graph.hpp"

namespace wilks::engine {

// What one step computes: a node, or the nodes that one call yields together.
struct Task {
  std::vector<graph::Id> results;
  std::vector<graph::Id> inputs;
  std::optional<graph::Op> inner = {};  // an operation without a step of its own, whose operands come first
  int stage = 0;                        // how many reductions in a row precede its results
};

class Schedule {
 public:
  // `available` nodes and leaves need no step.
  Schedule(const graph::Graph& graph, const std::vector<graph::Id>& outputs,
           const std::unordered_set<graph::Id>& available);

  const std::vector<Task>& tasks() const { return tasks_; }
  int stages() const { return stages_; }
  int stage_of(graph::Id id) const { return task_of_.contains(id) ? tasks_[task_of_.at(id)].stage : 0; }

  // The tasks that `roots` need and `include` accepts, depth first, so that few values are live at once.
  std::vector<const Task*> order(const std::vector<graph::Id>& roots,
                                 const std::function<bool(const Task&)>& include) const;

 private:
  void fuse(const graph::Graph& graph, const std::vector<graph::Id>& outputs);

  std::vector<Task> tasks_;
  std::unordered_map<graph::Id, int> task_of_;
  int stages_ = 1;
};

}  // namespace wilks::engine
