#include "inference/wald_test.hpp"

#include <Eigen/Cholesky>

namespace wilks::inference {

using optimize::Matrix;
using optimize::Vector;

double wald_statistic(Vector gaps, Matrix slopes, const std::vector<int>& involved, const Vector& errors,
                      const Eigen::Ref<const Matrix>& correlation) {
  Matrix among = correlation(involved, involved);
  for (int k = 0; k < among.rows(); ++k) {
    const double error = errors[involved[k]];
    if (std::isnan(error)) among.row(k).setZero(), among.col(k).setZero();
    slopes.col(k) *= std::isnan(error) ? 0 : error;
  }
  // A gap that is held at zero adds nothing.
  Vector is_held = Vector::Zero(gaps.size());
  for (int j = 0; j < gaps.size(); ++j) {
    const double length = slopes.row(j).cwiseAbs().maxCoeff();
    is_held[j] = length == 0 && gaps[j] == 0;
    if (!is_held[j]) slopes.row(j) /= length, gaps[j] /= length;
  }
  Matrix covariance = slopes * among * slopes.transpose();
  covariance.diagonal() += is_held;
  const Eigen::LLT<Matrix> factor(covariance);
  const bool is_definite =
      factor.info() == Eigen::Success && (factor.matrixLLT().diagonal().array() > 3e-7).all();
  return is_definite ? factor.matrixL().solve(gaps).squaredNorm() : NAN;
}

}  // namespace wilks::inference
