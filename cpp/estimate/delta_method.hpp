#pragma once

#include "estimate/estimate.hpp"

namespace wilks::estimate {

// Sets the errors and correlations of the estimates from the covariance of the coordinates. An estimate whose
// row of the Jacobian is zero gets NaN. The Jacobian is overwritten.
void set_errors(Matrix& jacobian, const Matrix& covariance, Estimate& out);

}  // namespace wilks::estimate
