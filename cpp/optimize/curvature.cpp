#include "optimize/curvature.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace wilks::optimize {
namespace {

// Relative curvature below this is rounding.
constexpr double kNoise = 1e-14;

// They make the diagonal 1. The slope stands in where a coordinate happens to have no curvature of its own.
Vector scales(const Evaluation& at, double observations) {
  const double root = std::sqrt(observations);
  const Vector sizes =
      at.hessian.diagonal().cwiseAbs().cwiseSqrt().cwiseMax(1e-4 / root * at.gradient.cwiseAbs());
  return (sizes.array() > 0).select(sizes, root).cwiseInverse();
}

}  // namespace

void Curvature::factor(const Evaluation& at, double observations) {
  elimination_.reduce(at.hessian, lower_);
  definite_ = Eigen::LLT<Eigen::Ref<Matrix>>(lower_).info() == Eigen::Success;
  weakest_ = 1;
  for (int i = 0; definite_ && i < lower_.rows(); ++i) {
    const int kept = elimination_.kept(i);
    weakest_ = std::min(weakest_, lower_(i, i) * lower_(i, i) / -at.hessian(kept, kept));
  }
  pivots_.resize(at.hessian.rows());
  pivots_ << lower_.diagonal(), elimination_.diagonal().cwiseSqrt();
  definite_ = definite_ && weakest_ > kNoise;
  if (!definite_) decompose(at, observations);
}

void Curvature::decompose(const Evaluation& at, double observations) {
  scale_ = scales(at, observations);
  elimination_.reduce(at.hessian, lower_);
  for (int i = 0; i < lower_.rows(); ++i) scale_[i] = scale_[elimination_.kept(i)];
  scale_.conservativeResize(lower_.rows());
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(scale_.asDiagonal() * lower_ * scale_.asDiagonal());
  eigenvalues_ = solver.eigenvalues();
  eigenvectors_ = solver.eigenvectors();
  weakest_ = eigenvalues_[0];
}

void Curvature::solve_in_place(Vector& v) const {
  if (elimination_.is_empty()) return solve_remainder(v);
  Vector part = elimination_.condense(v);
  solve_remainder(part);
  elimination_.complete(part, v);
}

void Curvature::solve_remainder(Vector& v) const {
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
    solve_remainder(column);
    out.col(i) = column;
  }
  if (!elimination_.is_empty()) elimination_.complete_inverse(Matrix(out), out);
}

Vector Curvature::direction(Eigen::Index eigenvalue) const {
  const Vector part = scale_.cwiseProduct(eigenvectors_.col(eigenvalue));
  if (elimination_.is_empty()) return part;
  Vector whole = Vector::Zero(part.size() + elimination_.diagonal().size());
  elimination_.complete(part, whole);
  return whole;
}

Vector Curvature::weakest_direction() const { return direction(0); }

Matrix Curvature::flat_directions(const Evaluation& at, double observations) {
  Curvature curvature;
  curvature.decompose(at, observations);
  const Vector& values = curvature.eigenvalues_;
  Matrix flat(at.hessian.rows(), (values.array() <= std::max(values[0], 1e-11)).count());
  for (Eigen::Index k = 0; k < flat.cols(); ++k) flat.col(k) = curvature.direction(k);
  return flat;
}

std::vector<int> Curvature::undetermined(const Evaluation& at, double observations) {
  const Vector share =
      flat_directions(at, observations).rowwise().norm().cwiseQuotient(scales(at, observations));
  std::vector<int> involved;
  for (int i = 0; i < share.size(); ++i) {
    if (share[i] > 1e-3) involved.push_back(i);
  }
  return involved;
}

}  // namespace wilks::optimize
