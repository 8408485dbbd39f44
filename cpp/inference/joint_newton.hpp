// The fast way to an end, after Venzon and Moolgavkar: Newton's method on the joint system in which the
// log-likelihood equals the cut and its gradient is parallel to the quantity's.
#pragma once

#include <optional>

#include "estimate/derived.hpp"
#include "inference/end.hpp"
#include "inference/sheet.hpp"
#include "optimize/curvature.hpp"

namespace wilks::inference {

// Keeps its storage between ends.
class JointNewton {
 public:
  // For a regular sheet. Nothing unless the point is a maximum for its value of the quantity, and the profile
  // falls there in the direction, which is -1 or 1.
  std::optional<double> run(Sheet& sheet, estimate::DerivedEvaluator& function, const Levels& levels,
                            int direction);

  // Where the last run ended, in coordinates that are anchored at the top.
  const Vector& x() const { return x_; }

  // Whether it took so few steps that the likelihood is all but quadratic.
  bool was_quick() const { return iterations_ <= 3; }

 private:
  bool factor(bool is_first);
  bool propose();
  bool has_converged() const;
  bool advance();

  Sheet* sheet_ = nullptr;
  estimate::DerivedEvaluator* function_ = nullptr;
  Levels levels_;
  int direction_ = 1, iterations_ = 0;
  optimize::Evaluation at_, lagrangian_;
  optimize::Curvature curvature_;
  Vector x_, trial_, typical_, weight_ = Vector::Ones(1);
  Vector normal_;   // the quantity's gradient, about a standard error long and pointing in the direction
  Vector tangent_;  // of the profile's path
  Vector across_;   // the step to that path, at the same value of the quantity
  Vector step_, bent_;
  double decrement_ = 0;
};

}  // namespace wilks::inference
