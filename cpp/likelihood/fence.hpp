// Keeps every call of a black box inside its bounds.
#pragma once

#include "likelihood/black_box.hpp"

namespace wilks::likelihood {

// Outside the bounds, results are NaN. On them, a formula may be NaN although it has a limit, as 0 log 0 is:
// then the limit is the result.
class Fence {
 public:
  using Vector = optimize::Vector;

  explicit Fence(BlackBox& box) : box_(box) {}

  bool contains(const Vector& x) const {
    return (x.array() >= box_.lower.array() && x.array() <= box_.upper.array() && x.array().isFinite()).all();
  }

  double value(const Vector& x);
  void gradient(const Vector& x, Vector& out) { call(&BlackBox::gradient, x, x.size(), out); }
  void terms(const Vector& x, Vector& out) { call(&BlackBox::terms, x, box_.term_count(), out); }

 private:
  void call(void (BlackBox::*function)(const Vector&, Vector&), const Vector& x, Eigen::Index size,
            Vector& out);
  bool step_inside(const Vector& x, double hairs);

  BlackBox& box_;
  Vector inside_;
};

}  // namespace wilks::likelihood
