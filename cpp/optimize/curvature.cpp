#include "optimize/curvature.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace wilks::optimize {
namespace {

// Relative curvature below this is rounding.
constexpr double kNoise = 1e-14;

}  // namespace

void Curvature::factor(const Evaluation& at, double observations) {
  lower_ = -at.hessian;
  definite_ = Eigen::LLT<Eigen::Ref<Matrix>>(lower_).info() == Eigen::Success;
  weakest_ = 1;
  for (int i = 0; definite_ && i < lower_.rows(); ++i) {
    weakest_ = std::min(weakest_, lower_(i, i) * lower_(i, i) / -at.hessian(i, i));
  }
  definite_ = definite_ && weakest_ > kNoise;
  if (!definite_) decompose(at, observations);
}

void Curvature::decompose(const Evaluation& at, double observations) {
  // The slope stands in where a coordinate happens to have no curvature of its own.
  const double root = std::sqrt(observations);
  scale_ = at.hessian.diagonal().cwiseAbs().cwiseSqrt().cwiseMax(1e-4 / root * at.gradient.cwiseAbs());
  scale_ = (scale_.array() > 0).select(scale_, root).cwiseInverse();
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(scale_.asDiagonal() * -at.hessian * scale_.asDiagonal());
  eigenvalues_ = solver.eigenvalues();
  eigenvectors_ = solver.eigenvectors();
  weakest_ = eigenvalues_[0];
}

void Curvature::solve_in_place(Vector& v) const {
  const Eigen::Index n = v.size();
  if (definite_) {
    for (Eigen::Index i = 0; i < n; ++i)
      v.tail(n - i - 1) -= (v[i] /= lower_(i, i)) * lower_.col(i).tail(n - i - 1);
    for (Eigen::Index i = n; i-- > 0;)
      v[i] = (v[i] - lower_.col(i).tail(n - i - 1).dot(v.tail(n - i - 1))) / lower_(i, i);
    return;
  }
  const Vector along = eigenvectors_.transpose() * scale_.cwiseProduct(v);
  const Vector lengths = along.cwiseQuotient(eigenvalues_.cwiseAbs().cwiseMax(10 * kNoise));
  v = scale_.cwiseProduct(eigenvectors_ * lengths);
}

void Curvature::invert(Matrix& out) const {
  const Eigen::Index n = lower_.rows();
  out.resize(n, n);
  Vector column(n);
  for (Eigen::Index i = 0; i < n; ++i) {
    column = Vector::Unit(n, i);
    solve_in_place(column);
    out.col(i) = column;
  }
}

Vector Curvature::weakest_direction() const { return scale_.cwiseProduct(eigenvectors_.col(0)); }

std::vector<int> Curvature::undetermined(const Evaluation& at, double observations) {
  Curvature curvature;
  curvature.decompose(at, observations);
  const Vector& values = curvature.eigenvalues_;
  const auto flat = (values.array() <= std::max(values[0], 1e-11)).count();
  const Vector share = curvature.eigenvectors_.leftCols(flat).rowwise().norm();
  std::vector<int> involved;
  for (int i = 0; i < share.size(); ++i) {
    if (share[i] > 1e-3) involved.push_back(i);
  }
  return involved;
}

}  // namespace wilks::optimize
