#include "estimate/delta_method.hpp"

namespace wilks::estimate {

void set_errors(Matrix& jacobian, const Matrix& covariance, Estimate& out) {
  if (jacobian.cols() == 0) return;
  // Rows are scaled first, since the square of 1e-200 is not a double.
  out.errors = jacobian.cwiseAbs().rowwise().maxCoeff();
  jacobian.array().colwise() /= out.errors.array();
  out.correlation.noalias() = jacobian * covariance * jacobian.transpose();
  for (Eigen::Index i = 0; i < out.errors.size(); ++i) {
    const double deviation = std::sqrt(out.correlation(i, i));
    out.errors[i] *= deviation;
    out.correlation.row(i) /= deviation;
    out.correlation.col(i) /= deviation;
  }
}

}  // namespace wilks::estimate
