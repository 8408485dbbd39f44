// Points of a profile. A spring ties the quantity to a target: ((quantity - target) / slack)^2 / 2 is taken
// from the log-likelihood. Wherever the maximum then lies, it is the highest point for its own value of the
// quantity, and the spring's pull is the profile's slope. So one ordinary ascent gives an exact point, with
// the ascent's care for edges, bounds and constraints, and a target that is out of range does no harm.
#pragma once

#include "estimate/ascent.hpp"
#include "estimate/derived.hpp"
#include "inference/sheet.hpp"

namespace wilks::inference {

enum class Verdict {
  maximum,   // verified, or a supremum that is as good as reached
  singular,  // the likelihood was rising without bound
  lost,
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
class Tether final : private likelihood::Likelihood {
 public:
  void attach(Sheet& sheet, estimate::DerivedEvaluator& function) { sheet_ = &sheet, function_ = &function; }

  // The point that the parameters are, as they stand.
  void describe(const Vector& parameters, const Vector& start, Point& out);

  // A point near `aim`, and nearer the better `slope` guesses the profile's.
  void pull(const Vector& start, double aim, double slack, double slope, Point& out);

  // Without a spring.
  Verdict climb_freely(Sheet& sheet, const Vector& start);
  const estimate::Estimate& result() const { return result_; }

 private:
  Verdict climb(const Vector& start);
  Verdict ascend(const Vector& start, const std::vector<int>& kinked);
  bool is_supremum();
  Verdict climb_over_kinks(Vector start);
  double search_along(std::span<const int> nested, Vector& start);
  std::vector<int> at_kinks(const Vector& parameters);
  void follow_kinks(const std::vector<int>& kinked, Vector& start);

  likelihood::Likelihood& inner() const { return *sheet_->likelihood; }
  void anchor_at(const Vector& parameters, bool allow_edges, Vector& x) override;
  void evaluate(const Vector& x, optimize::Order order, optimize::Evaluation& at) override;
  void information(const Vector& x, optimize::Information kind, Matrix& out) override {
    inner().information(x, kind, out);
  }
  optimize::Axis axis(int i) const override { return inner().axis(i); }
  bool is_coefficient(int i) const override { return inner().is_coefficient(i); }
  bool is_discrete() const override { return inner().is_discrete(); }
  double observations() const override { return inner().observations(); }
  double resolution(const Vector& x, int i) const override { return inner().resolution(x, i); }
  void report(const Vector& x, Vector& estimates, Matrix* jacobian) override {
    inner().report(x, estimates, jacobian);
  }
  // Without a singularity, that marks a ridge to a limit, whose height is wanted here.
  bool is_degenerate(const Vector& x) override {
    return (sheet_->is_singular || !sheet_->rows) && inner().is_degenerate(x);
  }

  Sheet* sheet_ = nullptr;
  estimate::DerivedEvaluator* function_ = nullptr;
  double target_ = 0, slack_ = INFINITY;
  estimate::Ascent ascent_;
  estimate::AscentOptions options_;
  estimate::Estimate result_;
  optimize::Evaluation at_;
  optimize::Curvature curvature_;
  Vector x_, deviations_, typical_, normal_, weight_ = Vector::Ones(1), from_;
};

}  // namespace wilks::inference
