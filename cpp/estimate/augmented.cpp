#include "estimate/augmented.hpp"

namespace wilks::estimate {

using optimize::Order;

namespace {

// Of a large change. Its square is below rounding.
constexpr double kNearZero = 1e-9;

// A constraint that seems more large changes away than this is weighed by its value: its slope may be nil.
constexpr double kFarAway = 100;

}  // namespace

Augmented::Augmented(Likelihood& inner, const Constraints& constraints, std::vector<int> settled)
    : constraints_(constraints),
      settled_(std::move(settled)),
      function_(constraints.function, inner),
      multipliers_(Vector::Zero(constraints.size())),
      scales_(Vector::Ones(constraints.size())) {
  wrap(inner);
}

void Augmented::shift_multipliers(const std::vector<int>& active, const Vector& change) {
  Vector shifted = Vector::Zero(constraints_.size());
  for (int k = 0; k < change.size(); ++k) {
    const int j = active[k];
    shifted[j] = multipliers_[j] + change[k] / scales_[j];
    if (constraints_.is_inequality[j]) shifted[j] = std::min(shifted[j], 0.0);
  }
  multipliers_ = shifted;
}

// Like a standard error of constraint j.
double Augmented::spread(int j) const {
  const Vector changes = function_.jacobian().row(j).transpose().cwiseProduct(deviations_);
  return Vector(changes.array().isFinite().select(changes, 0)).stableNorm();
}

bool Augmented::weigh(const Vector& x, double firmness) {
  const optimize::Evaluation& at = unpenalised(x, Order::hessian);
  if (!std::isfinite(at.value)) return false;
  reach_ = std::sqrt(observations() + std::abs(at.value));
  deviations_.setZero(size()), typical_.setOnes(size());
  for (int i = 0; i < size(); ++i) {
    if (std::ranges::count(settled_, i) > 0) continue;
    if (!std::isfinite(at.gradient[i]) || !std::isfinite(at.hessian(i, i))) return false;
    const bool unit_free = axis(i).unit_free;
    const double rate = std::max(std::sqrt(std::abs(at.hessian(i, i))), std::abs(at.gradient[i]) / reach_);
    const double deviation = rate > 0 ? 1 / rate : (unit_free || x[i] == 0 ? 1 : std::abs(x[i])) / reach_;
    deviations_[i] = unit_free ? std::min(deviation, 1.0) : deviation;
    typical_[i] = unit_free ? 1 : deviation * std::sqrt(observations());
  }
  constraints_at(x);
  for (int j = 0; j < scales_.size(); ++j) {
    const double rounding = function_.rounding()[j];
    const double scale = std::max({spread(j), std::abs(values()[j]) / (kFarAway * reach_), rounding});
    const double inert = rounding > 0 ? rounding / kNearZero : 1;
    const bool tells = std::isfinite(scale) && (spread(j) > 0 || !is_zero(j));
    scales_[j] = tells && scale > 0 ? scale / std::sqrt(firmness) : inert;
  }
  return true;
}

void Augmented::constraints_at(const Vector& x) { function_.move_to(x, Order::gradient); }

bool Augmented::is_zero(int j) const {
  return std::abs(values()[j]) <= kNearZero * reach_ * spread(j) + 8 * function_.rounding()[j];
}

std::vector<int> Augmented::active() const {
  std::vector<int> found;
  for (int j = 0; j < constraints_.size(); ++j) {
    if (acts(j, values()[j])) found.push_back(j);
  }
  return found;
}

std::vector<int> Augmented::violated() const {
  std::vector<int> found;
  for (int j = 0; j < constraints_.size(); ++j) {
    if (!(constraints_.is_inequality[j] && values()[j] >= 0) && !is_zero(j)) found.push_back(j);
  }
  return found;
}

Matrix Augmented::gradients(const std::vector<int>& which) const {
  Matrix columns(size(), which.size());
  for (int k = 0; k < columns.cols(); ++k) {
    columns.col(k) = function_.jacobian().row(which[k]).transpose() / scales_[which[k]];
  }
  return columns;
}

double Augmented::penalty(const Vector& values) const {
  double total = 0;
  for (int j = 0; j < values.size(); ++j) {
    const double force = multipliers_[j] * scales_[j];
    const double distance = acts(j, values[j]) ? values[j] / scales_[j] : -force;
    total += distance * (force + distance / 2);
  }
  return total;
}

void Augmented::penalise(const Vector& x, Order order, optimize::Evaluation& at) {
  function_.move_to(x, order);
  at.value -= penalty(values());
  if (order == Order::value || !std::isfinite(at.value)) return;

  const std::vector<int> acting = active();
  const Matrix columns = gradients(acting);
  Vector weights = Vector::Zero(constraints_.size());
  for (int k = 0; k < columns.cols(); ++k) {
    const int j = acting[k];
    at.gradient -= pull(j, values()[j]) * columns.col(k);
    weights[j] = -pull(j, values()[j]) / scales_[j];
  }
  if (order < Order::hessian || acting.empty()) return;
  at.hessian.noalias() -= columns * columns.transpose();
  function_.add_curvature(weights, typical_, at.hessian);
}

void Augmented::information(const Vector& x, optimize::Information kind, Matrix& out) {
  inner().information(x, kind, out);
  constraints_at(x);
  const Matrix columns = gradients(active());
  out.noalias() += columns * columns.transpose();
}

void Augmented::stiffness(const Vector& x, Vector& out) {
  inner().stiffness(x, out);
  constraints_at(x);
  out += gradients(active()).rowwise().squaredNorm();
}

}  // namespace wilks::estimate
