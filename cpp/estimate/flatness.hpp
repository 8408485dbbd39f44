// Looks along a direction without curvature, for what the Hessian cannot tell.
#pragma once

#include "estimate/trail.hpp"

namespace wilks::estimate {

// A change of the log-likelihood that matters to no inference. Weights may add up to less than one row.
inline double negligible(const optimize::Objective& objective) {
  return 1e-3 * std::min(1.0, objective.observations());
}

// Curvature can die away on the way to infinity before the gains do. Along the part of the coefficients' path
// that is now flat, the value then stays level on one side only, unlike on a ridge. Returns that way, if any.
Vector flat_way_out(const Trail& trail);

// Whether the value falls along a straight line in this direction, on either side, and wholly recovers once
// the other coordinates have followed. Just beside such a ridge, the Hessian is that of a maximum or a drift.
bool is_on_curved_ridge(const Trail& trail, const Vector& direction);

}  // namespace wilks::estimate
