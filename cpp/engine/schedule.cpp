#include "engine/schedule.hpp"

#include <climits>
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

// The values that a node's step reads: for a binder, what its body takes from outside.
std::vector<Id> inputs_of(const Graph& graph, Id id) {
  const Node& node = graph[id];
  if (node.kind() != OpKind::binder) return {node.args.begin(), node.args.begin() + node.arity()};
  return binder_inputs(graph, {id});
}

struct Uses {
  int count = 0;
  int first_pass = INT_MAX;  // that may need the value for anything but its sum
};

// Whether a task's kernel can compute its input k on the way, and that saves a step.
bool absorbs(const Graph& graph, const Task& task, int k, Uses uses) {
  const Node& input = graph[task.inputs[k]];
  if (!input.on_rows()) return false;
  switch (graph[task.results[0]].op) {
    case Op::sum:
      if (input.op == Op::log || input.op == Op::log1p) return uses.first_pass >= task.stage;
      return input.op == Op::multiply && graph[input.args[0]].on_rows() && graph[input.args[1]].on_rows();
    case Op::add:
      return input.op == Op::multiply && uses.count == 1;
    case Op::divide:
      if (k == 1) return false;
      [[fallthrough]];
    case Op::multiply:
      return (input.op == Op::multiply || input.op == Op::subtract) && uses.count == 1;
    default:
      return false;
  }
}

}  // namespace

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
  fuse(graph, outputs);
}

void Schedule::fuse(const Graph& graph, const std::vector<Id>& outputs) {
  std::unordered_map<Id, Uses> uses;
  for (Id id : outputs) uses[id] = {uses[id].count + 1, 0};
  for (const Task& task : tasks_) {
    watch::tick();
    const Node& node = graph[task.results[0]];
    const int pass = node.op == Op::sum ? INT_MAX : task.stage - (node.kind() == OpKind::reduction);
    for (Id input : task.inputs)
      uses[input] = {uses[input].count + 1, std::min(uses[input].first_pass, pass)};
  }
  // A fused multiply-add rounds otherwise than NumPy does, which under a floor is another whole number.
  std::unordered_set<Id> floored;
  for (auto task = tasks_.rbegin(); task != tasks_.rend(); ++task) {
    if (graph[task->results[0]].op == Op::floor || floored.contains(task->results[0]))
      floored.insert(task->inputs.begin(), task->inputs.end());
  }
  for (Task& task : tasks_) {
    watch::tick();
    if (graph[task.results[0]].op == Op::add && floored.contains(task.results[0])) continue;
    for (int k = 0; k < std::ssize(task.inputs) && !task.inner; ++k) {
      if (!absorbs(graph, task, k, uses[task.inputs[k]])) continue;
      const Node& inner = graph[task.inputs[k]];
      task.inner = inner.op;
      task.inputs.erase(task.inputs.begin() + k);
      task.inputs.insert(task.inputs.begin(), inner.args.begin(), inner.args.begin() + inner.arity());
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
