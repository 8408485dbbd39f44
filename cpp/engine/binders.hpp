// Integrals and roots as steps: their bodies become programs of their own.
#pragma once

#include "engine/program.hpp"

namespace wilks::engine {

// For binders that share a call: their arguments outside the body, then what the bodies take from outside.
std::vector<graph::Id> binder_inputs(const graph::Graph& graph, const std::vector<graph::Id>& binders);

// The call that takes those inputs and yields the binders' values.
std::unique_ptr<Call> make_binder_call(const graph::Graph& graph, const std::vector<graph::Id>& binders);

}  // namespace wilks::engine
