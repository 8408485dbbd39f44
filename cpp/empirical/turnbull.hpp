// The nonparametric maximum likelihood estimate from censored and truncated rows (Turnbull, 1976).
#pragma once

#include <Eigen/Core>

namespace wilks::empirical {

// Entry (i, j) of `seen` is the weight of the rows that lie between edges i < j, and that of `visible` the
// weight of those that could be seen only there. Returns the probability below each edge.
Eigen::VectorXd turnbull(const Eigen::MatrixXd& seen, const Eigen::MatrixXd& visible);

}  // namespace wilks::empirical
