#include "inference/joint_newton.hpp"

#include "optimize/held.hpp"

namespace wilks::inference {

using optimize::Order;

namespace {

constexpr int kMaxIterations = 16;
constexpr int kMaxHalvings = 6;

// A squared step in standard errors. The end's error is smaller still, being of higher order in the step.
constexpr double kConverged = 1e-7;

// In a coordinate that is free of units.
constexpr double kLongestStep = 1.5, kShortStep = 1e-3;

}  // namespace

// The Lagrangian's Hessian, made definite across the quantity's contour by a term that changes no step. It
// can be made so exactly if the reduced Hessian is definite.
bool JointNewton::factor(bool is_first) {
  function_->move_to(x_, Order::gradient);
  normal_ = function_->jacobian().row(0);
  for (int i : sheet_->settled) normal_[i] = 0;
  bent_ = normal_.cwiseQuotient(at_.hessian.diagonal().cwiseAbs().cwiseSqrt());
  const double spread = bent_.stableNorm();
  if (!(spread > 0 && spread < INFINITY)) return false;
  normal_ /= direction_ * spread;

  lagrangian_ = at_;
  if (!is_first) {
    weight_[0] = -at_.gradient.dot(tangent_) / normal_.dot(tangent_) / (direction_ * spread);
    function_->add_curvature(weight_, typical_, lagrangian_.hessian);
    for (int i : sheet_->settled) {
      lagrangian_.hessian.row(i) = at_.hessian.row(i), lagrangian_.hessian.col(i) = at_.hessian.col(i);
    }
  }
  for (double firmness : {10.0, 1e4}) {
    bent_ = firmness * normal_;
    lagrangian_.hessian.noalias() -= bent_ * normal_.transpose();
    if (!lagrangian_.hessian.allFinite()) return false;
    curvature_.factor(lagrangian_, sheet_->likelihood->observations());
    if (curvature_.is_definite()) return true;
  }
  return false;
}

// Steps onto the path, and along it to where the quadratic model falls through the cut.
bool JointNewton::propose() {
  tangent_ = normal_, across_ = at_.gradient;
  curvature_.solve_in_place(tangent_);
  curvature_.solve_in_place(across_);
  tangent_ /= normal_.dot(tangent_);
  across_ -= normal_.dot(across_) * tangent_;
  decrement_ = at_.gradient.dot(across_);

  bent_.noalias() = at_.hessian * across_;
  const double excess = at_.value - levels_.cut + decrement_ + across_.dot(bent_) / 2;
  const double fall = -tangent_.dot(at_.gradient) - tangent_.dot(bent_);
  bent_.noalias() = at_.hessian * tangent_;
  const double discriminant = fall * fall - 2 * tangent_.dot(bent_) * excess;
  const double mean_fall = discriminant > 0 ? (fall + std::sqrt(discriminant)) / 2 : fall;
  step_ = across_ + excess / mean_fall * tangent_;
  return mean_fall > 0 && step_.allFinite();
}

bool JointNewton::has_converged() const {
  const likelihood::Likelihood& likelihood = *sheet_->likelihood;
  double rounding = 0, length = std::abs(decrement_) + std::pow(at_.value - levels_.cut, 2);
  for (int i = 0; i < x_.size(); ++i) {
    if (likelihood.axis(i).unit_free && std::abs(step_[i]) > kShortStep) return false;
    const double curvature = std::abs(at_.hessian(i, i));
    rounding += curvature * std::pow(likelihood.resolution(x_, i), 2);
    length += curvature * step_[i] * step_[i];
  }
  return length < kConverged + 16 * rounding && at_.gradient.dot(tangent_) < 0;
}

bool JointNewton::advance() {
  likelihood::Likelihood& likelihood = *sheet_->likelihood;
  double length = 1;
  for (int i = 0; i < x_.size(); ++i) {
    if (likelihood.axis(i).unit_free) length = std::min(length, kLongestStep / std::abs(step_[i]));
  }
  const double lowest = levels_.cut - 2 * (levels_.top - levels_.cut) - 1;
  for (int halving = 0; halving < kMaxHalvings; ++halving, length /= 2) {
    trial_ = x_ + length * step_;
    for (int i = 0; i < x_.size(); ++i) {
      if (trial_[i] <= likelihood.axis(i).lower || trial_[i] >= likelihood.axis(i).upper) return false;
    }
    optimize::Held(likelihood, sheet_->settled).evaluate(trial_, Order::hessian, at_);
    if (!at_.is_finite(Order::hessian) || at_.value < lowest) continue;
    x_ = trial_;
    return at_.value <= levels_.ceiling;
  }
  return false;
}

std::optional<double> JointNewton::run(Sheet& sheet, estimate::DerivedEvaluator& function,
                                       const Levels& levels, int direction) {
  sheet_ = &sheet, function_ = &function, levels_ = levels, direction_ = direction;
  likelihood::Likelihood& likelihood = *sheet.likelihood;
  at_ = sheet.anchor_at_top(x_);
  if (x_.size() == 0 || !at_.is_finite(Order::hessian)) return {};
  typical_ = (likelihood.observations() / at_.hessian.diagonal().array().abs()).sqrt();
  for (int i = 0; i < x_.size(); ++i) typical_[i] = likelihood.axis(i).unit_free ? 1 : typical_[i];

  double at_top = NAN;
  for (iterations_ = 0; iterations_ < kMaxIterations; ++iterations_) {
    if (!factor(iterations_ == 0) || !propose()) return {};
    if (iterations_ == 0) at_top = function.values()[0];
    if (iterations_ > 0 && has_converged()) {
      x_ += step_;
      function.move_to(x_, Order::value);
      const double end = function.values()[0];
      if (direction * (end - at_top) >= 0 && !likelihood.is_degenerate(x_)) return end;
      return {};
    }
    if (!advance()) return {};
  }
  return {};
}

}  // namespace wilks::inference
