// The augmented Lagrangian, as a likelihood: the inner one less, for each constraint c that acts,
//     multiplier * c + (c / scale)^2 / 2.
// With the right multipliers and small enough scales, its maximum is the constrained one.
#pragma once

#include "estimate/constraints.hpp"
#include "estimate/penalised.hpp"

namespace wilks::estimate {

class Augmented final : public Penalised {
 public:
  // The `settled` coordinates never move.
  Augmented(Likelihood& inner, const Constraints& constraints, std::vector<int> settled);

  const Vector& multipliers() const { return multipliers_; }
  void forget_multipliers() { multipliers_.setZero(); }

  // Adds to those of the active constraints, in units of their scales, and zeroes the others.
  void shift_multipliers(const std::vector<int>& active, const Vector& change);

  // Sets the scales so that each penalty curves `firmness` times as much as the likelihood does at x.
  // Returns false if the likelihood is not finite there.
  bool weigh(const Vector& x, double firmness);

  // As of the last `weigh`: the scales, and each coordinate's standard error if the others were known.
  const Vector& scales() const { return scales_; }
  const Vector& deviations() const { return deviations_; }

  // The constraints at x, with their Jacobian. What follows is about this point, or the last one evaluated.
  void constraints_at(const Vector& x);
  const Vector& values() const { return function_.values(); }
  const Vector& curvature_errors() const { return function_.curvature_errors(); }

  // Those whose penalty acts, and those that are not met.
  std::vector<int> active() const;
  std::vector<int> violated() const;

  // Whether constraint j is so near zero that one more Newton step leaves only rounding.
  bool is_zero(int j) const;

  // The Jacobian of some constraints over their scales, transposed.
  Matrix gradients(const std::vector<int>& which) const;

  double penalty_at(const double* estimates) { return penalty(function_.values_at(estimates)); }

  void information(const Vector& x, optimize::Information kind, Matrix& out) override;
  void stiffness(const Vector& x, Vector& out) override;
  double log_prior(const Vector& x) override { return inner().log_prior(x); }

 private:
  void penalise(const Vector& x, optimize::Order order, optimize::Evaluation& at) override;
  double spread(int j) const;
  double pull(int j, double value) const { return multipliers_[j] * scales_[j] + value / scales_[j]; }
  bool acts(int j, double value) const { return !(constraints_.is_inequality[j] && pull(j, value) >= 0); }
  double penalty(const Vector& values) const;

  const Constraints& constraints_;
  std::vector<int> settled_;
  DerivedEvaluator function_;
  Vector multipliers_, scales_, deviations_, typical_;
  double reach_ = 1;  // the standard errors in a large change
};

}  // namespace wilks::estimate
