#pragma once

#include <vector>

#include "optimize/objective.hpp"

namespace wilks::optimize {

// An objective in which no optimiser moves some coordinates: they have no slope, and curve on their own.
class Held final : public Objective {
 public:
  Held(Objective& inner, const std::vector<int>& held) : inner_(inner), held_(held) {}

  int size() const override { return inner_.size(); }
  Axis axis(int i) const override { return inner_.axis(i); }
  double observations() const override { return inner_.observations(); }

  void evaluate(const Vector& x, Order order, Evaluation& at) override {
    inner_.evaluate(x, order, at);
    for (int i : held_) {
      if (order >= Order::gradient) at.gradient[i] = 0;
      if (order == Order::hessian) isolate(at.hessian, i, -observations());
    }
  }

  void information(const Vector& x, Information kind, Matrix& out) override {
    inner_.information(x, kind, out);
    for (int i : held_) isolate(out, i, observations());
  }

  void stiffness(const Vector& x, Vector& out) override {
    inner_.stiffness(x, out);
    for (int i : held_) out[i] = observations();
  }

  double resolution(const Vector& x, int i) const override {
    return std::ranges::find(held_, i) == held_.end() ? inner_.resolution(x, i) : 0;
  }

 private:
  static void isolate(Matrix& matrix, int i, double diagonal) {
    matrix.row(i).setZero();
    matrix.col(i).setZero();
    matrix(i, i) = diagonal;
  }

  Objective& inner_;
  const std::vector<int>& held_;
};

}  // namespace wilks::optimize
