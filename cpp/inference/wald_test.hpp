#pragma once

#include <vector>

#include "optimize/objective.hpp"

namespace wilks::inference {

// The squared length of the gaps from a null, in their covariance, or NaN if that is singular. `slopes` has
// their derivatives by the `involved` estimates. Those of these that have no error do not vary.
double wald_statistic(optimize::Vector gaps, optimize::Matrix slopes, const std::vector<int>& involved,
                      const optimize::Vector& errors, const Eigen::Ref<const optimize::Matrix>& correlation);

}  // namespace wilks::inference
