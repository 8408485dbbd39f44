// The Karush-Kuhn-Tucker conditions, linearised at a maximum of the augmented Lagrangian. The penalty adds
// curvature only across the constraints, so it changes neither the Newton step nor the covariance along them.
#pragma once

#include <Eigen/Cholesky>

#include "estimate/augmented.hpp"
#include "optimize/normals.hpp"

namespace wilks::estimate {

class Kkt {
 public:
  explicit Kkt(Augmented& problem) : problem_(problem) {}

  // Returns false if the Hessian at x is not negative definite.
  bool linearise(const Vector& x, const std::vector<int>& held);

  const std::vector<int>& active() const { return active_; }
  int rank() const { return normals_.rank(); }

  // The active constraints over their scales.
  Vector residuals() const;

  // Updates the problem's multipliers, and returns the point that goes with them.
  Vector newton_step();

  // Whether the active constraints have the same gradients at x: if not, a step to x proves nothing.
  bool holds_at(const Vector& x);

  // Whether the step to x, and the way to the constraints, are too short for a noisy likelihood to tell.
  bool is_lost_in_noise(const Vector& x) const;

  // Moves x until the active constraints, which are nearly zero, are so to rounding.
  void correct(Vector& x);

  // Those of some constraints whose gradients depend on each other.
  std::vector<int> dependent(const std::vector<int>& which) const;

  // For quantities with this Jacobian, F such that F F' is their covariance under the constraints.
  // One that the constraints fix gets a row of zeros.
  Matrix covariance_factor(const Matrix& jacobian) const;

  // The coordinates whose curvature along the constraints may be nothing but the Hessian's error.
  // x is where the last step has led.
  std::vector<int> undetermined(const Vector& x) const;

 private:
  Matrix whitened(Matrix gradients) const;
  Vector unwhitened(const Vector& step) const;

  Augmented& problem_;
  std::vector<int> held_, active_;
  Vector x_, gradient_, curvature_errors_;
  Eigen::LLT<Matrix> curvature_;
  Matrix gradients_;  // of the active constraints, whitened
  optimize::Normals normals_;
};

}  // namespace wilks::estimate
