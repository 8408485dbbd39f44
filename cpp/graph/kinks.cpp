#include "graph/kinks.hpp"

#include <set>

namespace wilks::graph {

std::vector<int> parameters_at_kinks(const Graph& graph, Id formula) {
  const auto is_choice = [](Op op) {
    return op == Op::abs || op == Op::sign || op == Op::minimum || op == Op::maximum || op == Op::less ||
           op == Op::less_equal;
  };
  std::vector<Id> choices = reachable(graph, {&formula, 1});
  std::erase_if(choices, [&](Id id) { return !is_choice(graph[id].op); });

  std::set<int> found;
  for (Id id : reachable(graph, choices)) {
    const Node& node = graph[id];
    if (node.arity() != 2 || !(is_choice(node.op) || node.op == Op::subtract)) continue;
    for (int k = 0; k < 2; ++k) {
      const Node& operand = graph[node.args[k]];
      if (operand.op == Op::parameter && graph[node.args[1 - k]].is_data()) found.insert(operand.index);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace wilks::graph
