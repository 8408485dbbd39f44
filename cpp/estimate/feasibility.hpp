#pragma once

#include "estimate/augmented.hpp"

namespace wilks::estimate {

// x with each coordinate brought inside its bounds.
Vector within_bounds(const optimize::Objective& objective, Vector x);

// Moves x to a point nearby that meets the constraints and has a finite likelihood, by Gauss-Newton steps.
// Returns the constraints that it could not meet. `problem` must have been weighed.
std::vector<int> restore_feasibility(Augmented& problem, Vector& x);

}  // namespace wilks::estimate
