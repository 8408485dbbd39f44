#include "engine/schedule.hpp"

#include <map>

#include "engine/binders.hpp"
#include "watch/watch.hpp"

namespace wilks::engine {

using graph::Graph;
using graph::Id;
using graph::Node;
using graph::Op;
using graph::OpKind;

namespace {

// Nodes with one key come from one call. Of two integrals of one rank, neither needs the other.
std::vector<Id> group_key(Id id, const Node& node, int stage, int rank) {
  if (node.kind() == OpKind::jet) return {Id(node.op), node.args[0], node.args[1], node.args[2]};
  if (node.op != Op::log_mass && node.op != Op::expectation) return {id};
  return {node.args[0], node.args[1], node.args[2], node.index, node.flag, Id(node.varies), stage, rank};
}

}  // namespace

std::vector<Id> inputs_of(const Graph& graph, Id id) {
  const Node& node = graph[id];
  if (node.kind() != OpKind::binder) return {node.args.begin(), node.args.begin() + node.arity()};
  return binder_inputs(graph, {id});
}

Schedule::Schedule(const Graph& graph, const std::vector<Id>& outputs,
                   const std::unordered_set<Id>& available) {
  std::map<Id, std::vector<Id>> needed;
  for (std::vector<Id> pending = outputs; !pending.empty();) {
    watch::tick();
    const Id id = pending.back();
    pending.pop_back();
    if (graph[id].kind() == OpKind::leaf || available.contains(id) || needed.contains(id)) continue;
    const std::vector<Id>& inputs = needed[id] = inputs_of(graph, id);
    pending.insert(pending.end(), inputs.begin(), inputs.end());
  }

  std::map<std::vector<Id>, int> groups;
  std::vector<int> ranks;
  for (const auto& [id, inputs] : needed) {
    watch::tick();
    const Node& node = graph[id];
    int stage = 0, rank = 0;
    for (Id input : inputs) {
      if (const auto task = task_of_.find(input); task != task_of_.end()) {
        stage = std::max(stage, tasks_[task->second].stage);
        rank = std::max(rank, ranks[task->second]);
      }
    }
    stage += node.kind() == OpKind::reduction;
    rank += node.kind() == OpKind::binder;
    const auto [group, fresh] = groups.try_emplace(group_key(id, node, stage, rank), tasks_.size());
    if (fresh) {
      tasks_.push_back({.results = {}, .inputs = inputs, .stage = stage});
      ranks.push_back(rank);
    }
    tasks_[group->second].results.push_back(id);
    task_of_[id] = group->second;
    stages_ = std::max(stages_, stage + 1);
  }
  for (Task& task : tasks_) {
    if (graph[task.results[0]].kind() == OpKind::binder) task.inputs = binder_inputs(graph, task.results);
  }
  fuse_products(graph, outputs);
}

// A product that is summed becomes a dot product; one whose only use is an addition, a multiply-add.
void Schedule::fuse_products(const Graph& graph, const std::vector<Id>& outputs) {
  std::unordered_map<Id, int> uses;
  for (Id id : outputs) ++uses[id];
  for (const Task& task : tasks_) {
    watch::tick();
    for (Id input : task.inputs) ++uses[input];
  }
  const auto is_row_product = [&](Id id) { return graph[id].op == Op::multiply && graph[id].on_rows(); };
  for (Task& task : tasks_) {
    watch::tick();
    const Node& node = graph[task.results[0]];
    if (node.op == Op::sum && is_row_product(node.args[0])) {
      const Node& product = graph[node.args[0]];
      task.fused = graph[product.args[0]].on_rows() && graph[product.args[1]].on_rows();
      if (task.fused) task.inputs = {product.args[0], product.args[1]};
    }
    for (int k = 0; node.op == Op::add && k < 2 && !task.fused; ++k) {
      const Node& product = graph[node.args[k]];
      task.fused = is_row_product(node.args[k]) && uses[node.args[k]] == 1;
      if (task.fused) task.inputs = {product.args[0], product.args[1], node.args[1 - k]};
    }
  }
}

std::vector<const Task*> Schedule::order(const std::vector<Id>& roots,
                                         const std::function<bool(const Task&)>& include) const {
  std::vector<const Task*> ordered;
  std::vector<bool> seen(tasks_.size());
  std::vector<std::pair<const Task*, std::size_t>> path;
  const auto enter = [&](Id id) {
    const auto found = task_of_.find(id);
    if (found == task_of_.end() || seen[found->second] || !include(tasks_[found->second])) return;
    seen[found->second] = true;
    path.emplace_back(&tasks_[found->second], 0);
  };
  for (Id root : roots) {
    for (enter(root); !path.empty();) {
      auto& [task, next] = path.back();
      if (next < task->inputs.size()) {
        enter(task->inputs[next++]);
      } else {
        watch::tick();
        ordered.push_back(task);
        path.pop_back();
      }
    }
  }
  return ordered;
}

}  // namespace wilks::engine
