// A maximum on a ridge so narrow that the Hessian's rounding hides the curvature along it, as when a Box-Cox
// transform is all but constant, or a curve's x has a large offset. The values of the profile still show it.
#pragma once

#include <optional>

#include "estimate/estimate.hpp"
#include "likelihood/likelihood.hpp"

namespace wilks::estimate {

// Goes on from a search that has ended without a maximum, and replaces its result if there is such a one.
void ascend_narrow_ridge(likelihood::Likelihood& likelihood, Estimate& result);

// Whether a maximum is on such a ridge, so that inference cannot rest on its Hessian or its correlations.
bool is_on_narrow_ridge(const Estimate& estimate);

// There, the parameters at which the profile of one of them has fallen to `cut`, if doubles reach so far.
std::optional<Vector> end_of_narrow_ridge(likelihood::Likelihood& likelihood, const Estimate& estimate,
                                          int parameter, int direction, double cut);

}  // namespace wilks::estimate
