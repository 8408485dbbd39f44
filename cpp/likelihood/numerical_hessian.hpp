// The Hessian of a black box, accurate however its parameters are correlated.
#pragma once

#include <vector>

#include "likelihood/differences.hpp"

namespace wilks::likelihood {

// From a line along each axis, fills the Hessian and, unless the box has a gradient, that too. Curvature that
// cannot be told from its error is zero, so that a ridge never passes for a maximum.
// If the box has a gradient, `at` holds it, and std::invalid_argument is thrown if the values contradict it.
void numerical_hessian(const BlackBox& box, Differences& differences, std::vector<Line> lines,
                       optimize::Evaluation& at);

}  // namespace wilks::likelihood
