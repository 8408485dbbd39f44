#include "optimize/normals.hpp"

#include <Eigen/SVD>

namespace wilks::optimize {
namespace {

// Gradients at a smaller angle than this are parallel.
constexpr double kLeastAngle = 1e-9;

}  // namespace

Normals::Normals(Matrix columns)
    : lengths_(Vector::Ones(columns.cols())), left_(columns.rows(), 0), right_(columns.cols(), 0) {
  if (columns.size() == 0 || !columns.allFinite()) return;
  for (Eigen::Index j = 0; j < columns.cols(); ++j) {
    if (const double length = columns.col(j).stableNorm(); length > 0) lengths_[j] = length;
    columns.col(j) /= lengths_[j];
  }
  const Eigen::JacobiSVD<Matrix, Eigen::ComputeThinU | Eigen::ComputeThinV> svd(columns);
  const Eigen::Index count = (svd.singularValues().array() > kLeastAngle).count();
  singular_ = svd.singularValues().head(count);
  left_ = svd.matrixU().leftCols(count);
  right_ = svd.matrixV().leftCols(count);
}

Vector Normals::step(const Vector& change) const {
  const Vector along = right_.transpose() * change.cwiseQuotient(lengths_);
  return left_ * along.cwiseQuotient(singular_);
}

Vector Normals::coefficients(const Vector& change) const {
  const Vector scaled = change.cwiseQuotient(lengths_), along = right_.transpose() * scaled;
  return (scaled + right_ * (along.cwiseQuotient(singular_.cwiseAbs2()) - along)).cwiseQuotient(lengths_);
}

std::vector<int> Normals::dependent() const {
  std::vector<int> found;
  for (int j = 0; j < right_.rows(); ++j) {
    if (right_.row(j).squaredNorm() < 1 - 1e-12) found.push_back(j);
  }
  return found;
}

}  // namespace wilks::optimize
