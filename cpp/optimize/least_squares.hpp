// Levenberg-Marquardt with geodesic acceleration. It brings a curve close; Newton's method gives the verdict.
#pragma once

#include "optimize/objective.hpp"

namespace wilks::optimize {

// Residuals r(x) with the Jacobian J, known only through sums over them.
class Residuals {
 public:
  virtual ~Residuals() = default;
  virtual double squares(const Vector& x) = 0;                                 // r'r
  virtual void linearise(const Vector& x, Vector& slope, Matrix& normal) = 0;  // J'r and J'J
  // J' times the second derivative of r along a direction.
  virtual void bend(const Vector& x, const Vector& direction, Vector& out) = 0;
};

// Moves x inside the objective's bounds, and returns the sum of squares there.
double minimise_squares(Residuals& residuals, const Objective& objective, Vector& x);

}  // namespace wilks::optimize
