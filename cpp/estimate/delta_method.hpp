#pragma once

#include "estimate/estimate.hpp"

namespace wilks::estimate {

// Past this inflation of a variance, rounding leaves a standard error fewer than four digits.
inline constexpr double kMaxInflation = 1e12;

// An estimate with less than this share of its standard error left along the constraints is fixed by them.
inline constexpr double kFixed = 1e-10;

// Sets the errors and correlations of the estimates from the covariance of the coordinates. An estimate whose
// row of the Jacobian is zero gets NaN. The Jacobian is overwritten.
void set_errors(Matrix& jacobian, const Matrix& covariance, Estimate& out);

}  // namespace wilks::estimate
