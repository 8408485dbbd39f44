// Wilks intervals and profiles, for any subject.
#pragma once

#include "inference/atlas.hpp"
#include "inference/joint_newton.hpp"
#include "inference/quantity.hpp"
#include "inference/walk.hpp"

namespace wilks::inference {

// Belongs to one thread, and keeps its storage between fits.
class Profiler {
 public:
  // The estimate is a maximum of the subject under the procedure's constraints. The ends lie where the
  // profile is `drop` below it: z^2 / 2. The subject, its data and the estimate must stay as they are during
  // the calls that follow.
  void begin(estimate::Subject& subject, const Estimate& estimate, const estimate::Procedure& procedure,
             double drop);

  // Those of the least interval that holds the confidence set. Only the ends in these directions, -1 and 1,
  // need be found.
  Ends ends(const Quantity& quantity, std::span<const int> directions);

  // How far the quantity gets from the estimate in one direction.
  End furthest(const Quantity& quantity, int direction);

  // The profile at each value: -inf out of range, and NaN where it is not verified. The drop should be
  // infinite. False if it has led to a higher maximum.
  bool heights(const Quantity& quantity, std::span<const double> values, double* out);

  // The estimates at the last end or, after Reach::higher, at the higher maximum, and the objective there.
  Vector estimates();
  double height() const { return height_; }

 private:
  estimate::DerivedEvaluator& function_in(const Sheet& sheet);
  double at_top(Sheet& sheet);
  bool is_further(double value, double than) const { return direction_ * value > direction_ * than; }
  bool outdoes(const End& end, const End& other) const {
    return is_further(end.value, other.value) ||
           (end.value == other.value && end.reach != Reach::open && other.reach == Reach::open);
  }
  End narrow_end();
  End end_in(Sheet& sheet, const End& best);
  std::optional<double> fast_end(Sheet& sheet);
  End whole_end(Sheet& sheet, const End& relaxed);
  void mark(const Sheet& sheet, const Vector& parameters, double height);

  Atlas atlas_;
  JointNewton newton_;
  Walk walk_;
  Levels levels_;
  const Estimate* estimate_ = nullptr;
  likelihood::Likelihood* narrow_ = nullptr;  // its likelihood, if it is on a narrow ridge
  const Quantity* quantity_ = nullptr;
  int direction_ = 1;
  std::map<std::shared_ptr<const estimate::Derived>, estimate::DerivedEvaluator> functions_;
  Vector x_, found_;  // the parameters at the end of the last sheet
  double found_height_ = NAN;

  likelihood::Likelihood* marked_ = nullptr;
  std::vector<estimate::Angle> marked_angles_;
  Vector parameters_;
  double height_ = NAN;
};

}  // namespace wilks::inference
