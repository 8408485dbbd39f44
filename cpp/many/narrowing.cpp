#include "many/narrowing.hpp"

namespace wilks::many {

std::shared_ptr<const estimate::Constraints> narrowed(const estimate::Constraints& constraints,
                                                      std::span<const int> places) {
  const estimate::Formulas& formulas = constraints.function.formulas();
  graph::Graph graph;
  std::vector<graph::Id> copies, values;
  for (graph::Id id = 0; id < formulas.graph.size(); ++id) {
    graph::Term term = formulas.graph[id];
    for (int k = 0; k < term.arity(); ++k) term.args[k] = copies[term.args[k]];
    if (term.op == graph::Op::parameter) {
      const auto found = std::ranges::find(places, term.index);
      if (found == places.end()) return nullptr;
      term.index = static_cast<int>(found - places.begin());
    }
    copies.push_back(graph.intern(term));
  }
  for (graph::Id id : formulas.values) values.push_back(copies[id]);
  return std::make_shared<estimate::Constraints>(estimate::Constraints{
      {graph, values, static_cast<int>(places.size())}, constraints.is_inequality, constraints.labels});
}

}  // namespace wilks::many
