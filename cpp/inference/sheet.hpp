// A part of a parameter space that one set of coordinates covers: the model or one of its limits, with one
// value for each parameter from a finite set. A confidence set is the union of its parts in all sheets.
#pragma once

#include <optional>

#include "estimate/derived.hpp"
#include "estimate/estimate.hpp"
#include "estimate/procedure.hpp"
#include "likelihood/row_likelihood.hpp"

namespace wilks::inference {

using optimize::Matrix;
using optimize::Vector;

struct Sheet {
  likelihood::Likelihood* likelihood = nullptr;
  likelihood::RowLikelihood* rows = nullptr;  // the same, if it is one
  std::vector<int> limits;
  std::shared_ptr<const estimate::Constraints> constraints;
  int rules = 0;             // how many starts the model has
  bool is_singular = false;  // the likelihood is infinite somewhere

  double value = -INFINITY;  // the supremum
  bool has_top = false;      // it is attained here, and not at a limit
  Vector top;                // the parameters there, or else near that limit

  std::vector<int> settled;  // coordinates that never move
  std::vector<int> kinked, whole;
  std::vector<int> on_edge;  // at the top; bounds aside
  bool is_regular = false;   // nothing but the settled coordinates is held at the top

  std::vector<estimate::Angle> angles;

  // Parameters near each limit that reaches above the cut.
  std::vector<Vector> approaches;

  // Takes the top from an estimate of this sheet's parameters.
  void set_top(const estimate::Estimate& estimate);

  // Takes parameters near the limit at which the supremum lies.
  void set_approach(const Vector& parameters, double supremum);

  // The Hessian at the top, in coordinates that are anchored there. It is found once.
  const optimize::Evaluation& anchor_at_top(Vector& x);

  // Parameters near the top, from which every coordinate can move.
  const Vector& start();

  // Other places where the profile may have a branch: the approaches and, if the model may have several
  // maxima, its starts.
  const std::vector<Vector>& other_starts();

  // Whether the top touches an end of the support that the coordinates do not follow. Needs `start`.
  bool is_at_wall() const { return is_at_wall_; }

  // For each coordinate, a move from x that costs about as much as one standard error, if the others stay.
  void deviations(const Vector& x, const optimize::Evaluation& at, Vector& out);

  // The end of the range, for a quantity that follows one parameter alone.
  std::optional<double> range_end(estimate::DerivedEvaluator& function, int direction);

  bool has_equalities() const;

  // Whether x keeps to the bounds and the inequalities.
  bool allows(const Vector& x) const;

 private:
  void classify();
  void step_inside(Vector& x, int i);
  void leave_wall(Vector& x, const optimize::Evaluation& at);
  double width(Vector x, int i);

  Vector origin_;  // where the search for the top began
  Vector start_, start_x_, widths_;
  optimize::Evaluation at_top_;
  std::vector<Vector> other_starts_;
  bool knows_hessian_ = false, knows_start_ = false, knows_others_ = false, is_at_wall_ = false;
};

// How far a quantity moves with these deviations, by its last gradient.
double spread_of(const estimate::DerivedEvaluator& function, const Vector& deviations);

}  // namespace wilks::inference
