// The directions in which an estimate can move: along the constraints that bind, and without what is held.
#pragma once

#include <optional>
#include <string>

#include "estimate/constraints.hpp"
#include "optimize/normals.hpp"

namespace wilks::inference {

using optimize::Matrix;
using optimize::Vector;

class Tangent {
 public:
  // Anchors the likelihood at the estimate. The constraints are those of its fit, or null.
  Tangent(likelihood::Likelihood& likelihood, const estimate::Estimate& estimate,
          const estimate::Constraints* constraints);

  const Vector& x() const { return x_; }

  // Frees what is held, unless it is at an end of its range.
  void release_kinks() {
    std::erase_if(held_, [&](int i) { return std::isfinite(x_[i]); });
  }

  // Sets the rows and columns of held coordinates to zero. On an edge they need not be finite.
  void drop_held(Matrix& symmetric) const;

  // Minus the Hessian of the Lagrangian.
  Matrix observed_information();

  // The covariance of the coordinates that an information gives along the tangent. Throws std::domain_error,
  // under that `name`, unless it is finite and definite there.
  Matrix invert(Matrix information, const std::string& name);

  // These follow an inversion, which sets their units.

  // The derivatives of the reported estimates, with a row of zeros for each that cannot move.
  Matrix jacobian();

  // The mean step off the tangent that keeps an estimate of this covariance on curved constraints.
  Vector mean_sag(const Matrix& covariance);

 private:
  void choose_scales(const Matrix& information);
  Matrix along(const Matrix& columns) const;

  likelihood::Likelihood& likelihood_;
  Vector x_, multipliers_;
  std::vector<int> held_, binding_;
  std::optional<estimate::DerivedEvaluator> constraints_;  // if any bind
  Vector scales_;                                          // which give the information a unit diagonal
  optimize::Normals normals_;                              // in those scales
};

}  // namespace wilks::inference
