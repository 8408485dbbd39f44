// Where to go next. How far is the line search's business.
#pragma once

#include "optimize/curvature.hpp"
#include "optimize/search.hpp"

namespace wilks::optimize {

// A positive definite stand-in for the inverse of minus the Hessian.
class Direction {
 public:
  virtual ~Direction() = default;

  // Forgets what it has learnt. `diagonal` is positive, and stands for that of minus the Hessian.
  virtual void restart(const Vector& /*diagonal*/) {}

  // Multiplies the gradient by the matrix, into `search.step`.
  virtual void propose(Search& search) = 0;

  // Over `step` the gradient has fallen by `fall`. Their inner product is positive.
  virtual void learn(const Vector& /*step*/, const Vector& /*fall*/) {}
};

// Fisher's scoring with the expected information, and BHHH with the outer product of the scores.
class InformationDirection final : public Direction {
 public:
  InformationDirection(Objective& objective, Information kind) : objective_(objective), kind_(kind) {}

  void propose(Search& search) override {
    objective_.information(search.x, kind_, model_.hessian);
    ++search.passes;
    model_.hessian = -model_.hessian;
    search.step = model_.gradient = search.at.gradient;
    if (!model_.hessian.allFinite()) return void(search.step.setConstant(NAN));
    curvature_.factor(model_, objective_.observations());
    curvature_.solve_in_place(search.step);
  }

 private:
  Objective& objective_;
  Information kind_;
  Evaluation model_;
  Curvature curvature_;
};

}  // namespace wilks::optimize
