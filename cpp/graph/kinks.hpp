#pragma once

#include "graph/graph.hpp"

namespace wilks::graph {

// The indexes of the parameters that a formula compares with the data, or subtracts from them, on the way to
// a branch or an absolute value. Its sum over rows may have a kink wherever one meets an observation.
std::vector<int> parameters_at_kinks(const Graph& graph, Id formula);

}  // namespace wilks::graph
