#include "multivariate/factor.hpp"

namespace wilks::multivariate {

using Eigen::Index;

Matrix lower_root(const Matrix& matrix) {
  constexpr double kNoise = 1e-15;
  const Index d = matrix.rows();
  Matrix lower = matrix.triangularView<Eigen::Lower>();
  for (Index j = 0; j < d; ++j) {
    auto column = lower.col(j).tail(d - j);
    if (matrix(j, j) > 0) column.noalias() -= lower.block(j, 0, d - j, j) * lower.row(j).head(j).transpose();
    if (column[0] > kNoise * matrix(j, j)) {
      column /= std::sqrt(column[0]);
    } else {
      column.setZero();
    }
  }
  return lower;
}

Matrix thin_root(const Matrix& matrix) {
  Matrix root = lower_root(matrix);
  Index rank = 0;
  for (Index j = 0; j < root.cols(); ++j) {
    if (root(j, j) > 0) root.col(rank++) = root.col(j);
  }
  return root.leftCols(rank);
}

Matrix invert_lower(const Matrix& lower) {
  const Index d = lower.rows();
  Matrix inverse = Matrix::Zero(d, d);
  for (Index i = 0; i < d; ++i) {
    inverse(i, i) = 1;
    inverse.row(i).head(i + 1) /= lower(i, i);
    inverse.block(i + 1, 0, d - i - 1, i + 1).noalias() -=
        lower.col(i).tail(d - i - 1) * inverse.row(i).head(i + 1);
  }
  return inverse;
}

Dependence find_dependence(const Matrix& factor, const Vector& rounding, double most_inflation) {
  const int d = static_cast<int>(factor.rows());
  const Vector deviations = factor.rowwise().norm();
  Dependence found;
  for (int j = 0; j < d; ++j) {
    if (deviations[j] == 0) found.columns.push_back(j);
  }
  found.is_constant = !found.columns.empty();
  if (found.is_constant) return found;

  // Row j of the inverse is the combination of columns that is left after regressing j on those before it.
  Matrix standard = deviations.cwiseInverse().asDiagonal() * factor;
  standard.diagonal() = standard.diagonal().cwiseMax(1 / kSingular);
  const Matrix inverse = invert_lower(standard);
  const Vector noise = rounding.cwiseQuotient(deviations);
  for (int j = 0; j < d && found.columns.empty(); ++j) {
    const Vector combination = inverse.row(j).cwiseAbs();
    found.inflation = std::max(found.inflation, combination.squaredNorm());
    const bool is_rounding = combination.squaredNorm() > 1e4 && combination.dot(noise) > 1;
    if (combination.squaredNorm() < most_inflation && !is_rounding) continue;
    // Chance gives the other columns coefficients of about one.
    const double least = std::max(10.0, 1e-4 * combination.maxCoeff());
    for (int k = 0; k <= j; ++k) {
      if (combination[k] > least || k == j) found.columns.push_back(k);
    }
  }
  return found;
}

}  // namespace wilks::multivariate
