// What every optimiser sees. The objective is a log-likelihood: it is maximised.
#pragma once

#include <Eigen/Core>
#include <cmath>

namespace wilks::optimize {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

enum class Order { value, gradient, hessian };

// Positive semi-definite stand-ins for minus the Hessian.
enum class Information { expected, outer_product };

struct Evaluation {
  double value = -INFINITY;
  Vector gradient;
  Matrix hessian;

  bool is_finite(Order order) const {
    return std::isfinite(value) && (order < Order::gradient || gradient.allFinite()) &&
           (order < Order::hessian || hessian.allFinite());
  }
};

struct Axis {
  // A step of 1 is a large change whatever the units, as for a logarithm or a logit.
  bool unit_free = false;
  double lower = -INFINITY, upper = INFINITY;  // closed bounds
};

class Objective {
 public:
  virtual ~Objective() = default;

  virtual int size() const = 0;
  virtual Axis axis(int i) const = 0;

  // How many observations the value sums, or 1: the scale of its curvature and of its rounding.
  virtual double observations() const = 0;

  // Fills `at` up to `order`. Where the objective is undefined, the value is -inf or NaN.
  virtual void evaluate(const Vector& x, Order order, Evaluation& at) = 0;

  // Throws std::invalid_argument, with the reason, if the objective has no such matrix.
  virtual void information(const Vector& x, Information kind, Matrix& out) = 0;

  // The sizes of the Hessian's diagonal, roughly. First-order methods take their units from them.
  virtual void stiffness(const Vector& x, Vector& out) {
    Evaluation at;
    evaluate(x, Order::hessian, at);
    out = at.hessian.diagonal().cwiseAbs();
  }

  // The least change of x[i] that rounding lets through.
  virtual double resolution(const Vector& x, int i) const = 0;
};

}  // namespace wilks::optimize
