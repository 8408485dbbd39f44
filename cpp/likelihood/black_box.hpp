// A log-likelihood of which only values are known, and perhaps a gradient.
#pragma once

#include <string>

#include "optimize/objective.hpp"

namespace wilks::likelihood {

// Any call may throw.
class BlackBox {
 public:
  using Vector = optimize::Vector;

  virtual ~BlackBox() = default;

  virtual double value(const Vector& parameters) = 0;

  // How many terms the value sums, one for each observation, or 0 if it is a bare number.
  virtual Eigen::Index term_count() const = 0;
  virtual void terms(const Vector& parameters, Vector& out) = 0;

  virtual bool has_gradient() const = 0;
  virtual void gradient(const Vector& parameters, Vector& out) = 0;

  virtual std::string label(int parameter) const = 0;

  Vector start, lower, upper;  // the bounds are closed, and the value is finite at the start
};

}  // namespace wilks::likelihood
