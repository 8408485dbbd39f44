#include "estimate/delta_method.hpp"

namespace wilks::estimate {
namespace {

struct Entry {
  Eigen::Index row, column;
  double value;
};

// J C J' from the entries of J, of which a large factor has one for each level. False if they are many.
bool transform_sparsely(const Matrix& jacobian, const Matrix& covariance, Matrix& out) {
  if (jacobian.cols() < 64) return false;
  std::vector<std::vector<Entry>> rows(jacobian.rows());
  std::vector<Entry> all;
  for (Eigen::Index k = 0; k < jacobian.cols(); ++k) {
    for (Eigen::Index i = 0; i < jacobian.rows(); ++i) {
      if (jacobian(i, k) != 0) all.push_back(rows[i].emplace_back(Entry{i, k, jacobian(i, k)}));
    }
    if (std::ssize(all) > jacobian.size() / 16) return false;
  }
  out.setZero(jacobian.rows(), jacobian.rows());
  Vector mixed(jacobian.cols());
  for (Eigen::Index i = 0; i < out.cols(); ++i) {
    mixed.setZero();
    for (const Entry& entry : rows[i]) mixed += entry.value * covariance.col(entry.column);
    for (const Entry& entry : all) out(entry.row, i) += entry.value * mixed[entry.column];
  }
  return true;
}

}  // namespace

void set_errors(Matrix& jacobian, const Matrix& covariance, Estimate& out) {
  if (jacobian.cols() == 0) return;
  const Eigen::Index count = jacobian.rows();
  // Rows are scaled first, since the square of 1e-200 is not a double.
  out.errors.setZero(count);
  for (const auto column : jacobian.colwise()) {
    for (Eigen::Index i = 0; i < count; ++i) out.errors[i] = std::max(out.errors[i], std::abs(column[i]));
  }
  jacobian.array().colwise() /= out.errors.array();
  Matrix& products = out.correlation;
  if (!transform_sparsely(jacobian, covariance, products))
    products.noalias() = jacobian * covariance * jacobian.transpose();
  auto deviations = jacobian.col(0);
  deviations = products.diagonal().cwiseSqrt();
  for (Eigen::Index k = 0; k < count; ++k) {
    out.errors[k] *= deviations[k];
    for (Eigen::Index i = 0; i < count; ++i) products(i, k) /= deviations[i] * deviations[k];
  }
}

}  // namespace wilks::estimate
