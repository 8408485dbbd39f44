// Points of a profile. A spring ties the quantity to a target: ((quantity - target) / slack)^2 / 2 is taken
// from the log-likelihood. Wherever the maximum then lies, it is the highest point for its own value of the
// quantity, and the spring's pull is the profile's slope. So one ordinary ascent gives an exact point, with
// the ascent's care for edges, bounds and constraints, and a target that is out of range does no harm.
#pragma once

#include "estimate/ascent.hpp"
#include "estimate/derived.hpp"
#include "estimate/penalised.hpp"
#include "inference/sheet.hpp"

namespace wilks::inference {

enum class Verdict {
  maximum,   // verified, or a supremum that is as good as reached
  singular,  // the likelihood was rising without bound
  lost,
  known,  // the search has come to the point that it was told of
};

struct Point {
  Verdict verdict = Verdict::lost;
  bool is_rough = false;      // such a supremum, whose height has fewer digits
  bool has_run_away = false;  // along a ridge, so far that rounding may soon lift the height
  double quantity = NAN;
  double height = -INFINITY;  // of the log-likelihood
  double slope = 0;           // of the profile
  double spread = 0;          // like a standard error of the quantity near here
  Vector parameters;
  Vector start;  // the same, with those that have run to an edge brought back
};

// Keeps its storage between points.
class Tether final : private estimate::Penalised {
 public:
  void attach(Sheet& sheet, estimate::DerivedEvaluator& function);

  // The point that the parameters are, as they stand.
  void describe(const Vector& parameters, const Vector& start, Point& out);

  // A point near `aim`, and nearer the better `slope` guesses the profile's. `known` may hold the
  // parameters of such a point, which need not be found again.
  void pull(const Vector& start, double aim, double slack, double slope, Point& out,
            const Vector* known = nullptr);

  // Without a spring.
  Verdict climb_freely(Sheet& sheet, const Vector& start);
  const estimate::Estimate& result() const { return result_; }

 private:
  Verdict climb(const Vector& start);
  Verdict ascend(const Vector& start, const std::vector<int>& kinked);
  bool is_supremum();
  void start_again();
  Verdict climb_over_kinks(Vector start);
  double search_along(std::span<const int> nested, Vector& start);
  std::vector<int> at_kinks(const Vector& parameters);
  void follow_kinks(const std::vector<int>& kinked, Vector& start);

  bool is_near(const Vector& x, const Vector& parameters);
  void penalise(const Vector& x, optimize::Order order, optimize::Evaluation& at) override;
  // Without a singularity, that marks a ridge to a limit, whose height is wanted here.
  bool is_degenerate(const Vector& x) override {
    return (sheet_->is_singular || !sheet_->rows) && inner().is_degenerate(x);
  }

  Sheet* sheet_ = nullptr;
  estimate::DerivedEvaluator* function_ = nullptr;
  const Vector* known_ = nullptr;
  double target_ = 0, slack_ = INFINITY;
  estimate::Ascent ascent_;
  estimate::AscentOptions options_;
  estimate::Estimate result_;
  optimize::Evaluation at_;
  optimize::Curvature curvature_;
  Vector x_, deviations_, typical_, normal_, weight_ = Vector::Ones(1), from_, next_;
};

}  // namespace wilks::inference
