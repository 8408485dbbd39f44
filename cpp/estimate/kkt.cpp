#include "estimate/kkt.hpp"

#include "estimate/delta_method.hpp"
#include "estimate/feasibility.hpp"
#include "optimize/held.hpp"

namespace wilks::estimate {
namespace {

constexpr int kMaxCorrections = 8;
constexpr double kMostGain = 10;
constexpr double kSteady = 1e-6;
constexpr double kBlur = 4;  // resolutions

// Curvature that is not this many times its own error may be none at all.
constexpr double kLeastSignal = 100;

// Nor may real curvature change by more than this share of itself over the last step.
constexpr double kMostDrift = 0.05;

}  // namespace

// In coordinates that have unit curvature, and without the held ones.
Matrix Kkt::whitened(Matrix gradients) const {
  for (int i : held_) gradients.row(i).setZero();
  curvature_.matrixL().solveInPlace(gradients);
  return gradients;
}

Vector Kkt::unwhitened(const Vector& step) const {
  Vector result = curvature_.matrixU().solve(step);
  for (int i : held_) result[i] = 0;
  return result;
}

bool Kkt::linearise(const Vector& x, const std::vector<int>& held) {
  x_ = x, held_ = held;
  optimize::Evaluation at;
  optimize::Held(problem_, held_).evaluate(x, optimize::Order::hessian, at);
  if (!at.is_finite(optimize::Order::hessian)) return false;
  if (curvature_.compute(-at.hessian).info() != Eigen::Success) return false;
  gradient_ = at.gradient;
  curvature_errors_ = problem_.curvature_errors();
  active_ = problem_.active();
  gradients_ = whitened(problem_.gradients(active_));
  normals_ = optimize::Normals(gradients_);
  return true;
}

Vector Kkt::residuals() const { return problem_.values()(active_).cwiseQuotient(problem_.scales()(active_)); }

Vector Kkt::newton_step() {
  const Vector free_step = whitened(gradient_);
  const Vector excess = residuals() + gradients_.transpose() * free_step;
  const Vector change = normals_.coefficients(excess);
  const Vector forces = problem_.multipliers()(active_).cwiseProduct(problem_.scales()(active_));
  // Gradients that are nearly dependent here would send the multipliers far off. The excess itself is a
  // slower change, but a safe one.
  const bool is_trusted = change.norm() <= kMostGain * excess.norm() + forces.norm() / 4;
  problem_.shift_multipliers(active_, is_trusted ? change : excess);
  return within_bounds(problem_, x_ + unwhitened(free_step - normals_.step(excess)));
}

bool Kkt::holds_at(const Vector& x) {
  problem_.constraints_at(x);
  const Matrix change = whitened(problem_.gradients(active_)) - gradients_;
  return (change.colwise().norm().array() <= kSteady * gradients_.colwise().norm().array()).all();
}

bool Kkt::is_lost_in_noise(const Vector& x) const {
  Vector blur = Vector::Zero(x.size());
  for (int i = 0; i < x.size(); ++i) {
    if (std::ranges::count(held_, i) > 0) continue;
    blur[i] = kBlur * problem_.resolution(x_, i);
    if (!(std::abs(x[i] - x_[i]) <= blur[i])) return false;
  }
  const Vector most = problem_.gradients(active_).cwiseAbs().transpose() * blur;
  return (residuals().array().abs() <= most.array()).all();
}

void Kkt::correct(Vector& x) {
  problem_.constraints_at(x);
  for (int count = 0; count < kMaxCorrections && !residuals().isZero(0); ++count) {
    const double before = residuals().stableNorm();
    const Vector corrected = within_bounds(problem_, x - unwhitened(normals_.step(residuals())));
    problem_.constraints_at(corrected);
    if (!(residuals().stableNorm() < before)) break;
    x = corrected;
  }
  problem_.constraints_at(x);
  normals_ = optimize::Normals(whitened(problem_.gradients(active_)));
}

std::vector<int> Kkt::dependent(const std::vector<int>& which) const {
  std::vector<int> found = optimize::Normals(whitened(problem_.gradients(which))).dependent();
  for (int& k : found) k = which[k];
  return found;
}

Matrix Kkt::covariance_factor(const Matrix& jacobian) const {
  const Matrix all = whitened(jacobian.transpose());
  Matrix along = all - normals_.basis() * (normals_.basis().transpose() * all);
  for (int k = 0; k < along.cols(); ++k) {
    if (along.col(k).stableNorm() <= kFixed * all.col(k).stableNorm()) along.col(k).setZero();
  }
  return along.transpose();
}

// On a curved ridge, the only curvature is what the distance from the crest and the multipliers' error lend.
// So it does not survive the last step, however short.
std::vector<int> Kkt::undetermined(const Vector& x) const {
  if (x.size() == 0) return {};
  // Directions along the constraints, each of unit curvature.
  Matrix along = covariance_factor(Matrix::Identity(x.size(), x.size()));
  const Matrix information = curvature_.reconstructedMatrix();
  if (!(kLeastSignal * curvature_errors_.dot(along.rowwise().squaredNorm()) > 1)) {
    optimize::Evaluation at;
    optimize::Held(problem_, held_).evaluate(x, optimize::Order::hessian, at);
    if (!at.is_finite(optimize::Order::hessian) || problem_.active() != active_) return {};
    const Matrix drift = along.transpose() * (at.hessian + information) * along;
    if (!(drift.cwiseAbs().maxCoeff() > kMostDrift)) return {};
    along = along * drift;
  }
  const Vector shares = along.rowwise().squaredNorm().cwiseProduct(information.diagonal());
  std::vector<int> found;
  for (int i = 0; i < x_.size(); ++i) {
    if (shares[i] > 1e-6 * shares.maxCoeff()) found.push_back(i);
  }
  return found;
}

}  // namespace wilks::estimate
