// The safe way to an end: follows the profile in one sheet from point to point, until it has a bracket to
// close or has learnt that there is none.
#pragma once

#include <optional>

#include "inference/end.hpp"
#include "inference/probe.hpp"
#include "inference/tether.hpp"

namespace wilks::inference {

// From here on, a likelihood that is all but quadratic is trusted to have no second branch near its top.
inline constexpr double kManyObservations = 200;

// Keeps its storage between ends.
class Walk {
 public:
  // The direction is -1 or 1.
  void begin(Sheet& sheet, estimate::DerivedEvaluator& function, const Levels& levels, int direction);

  End from_top();

  // Gives the furthest end so far back, unless a branch that is found from the start reaches beyond it.
  // `known` holds the parameters at that end, if it is a crossing in this sheet.
  End beyond(const End& end, const Vector& start, const Vector* known = nullptr);

  std::optional<double> range_end() const { return range_end_; }

  // The last point that was above the cut or, after Reach::higher, the higher maximum.
  const Point& point() const { return inner_; }

  // The profile at values that lead away from the top, each raising its entry of `heights` or, if it is not
  // verified and higher, of `doubts`. False if it meets a higher maximum.
  bool trace(std::span<const double> values, std::span<const int> order, double* heights, double* doubts);

 private:
  // A spring whose slack is this share of a step pulls hard enough for any profile still above the cut.
  static constexpr double kSoftness = 0.1;
  static constexpr double kNearCut = 1e-6;  // one Newton step from here leaves only rounding
  static constexpr double kNoise = 1e-5;    // of heights, where a search has stopped short of a limit

  // How the profile has behaved over the last steps that took it several times as far from the origin.
  struct Plateau {
    double change = INFINITY, previous = INFINITY, distance = 0;

    bool flattens() const { return previous < INFINITY && !(change > previous + 1e-9); }
  };

  enum class Visit { verified, missed, higher };

  Visit visit(double value, double& height, double& doubt);
  bool trace_back(std::span<const double> values, std::span<const int> order, double* heights);
  Probe probe();
  std::optional<End> pole();
  std::optional<End> leap();
  bool escape();
  End enter(const End& end);
  End follow();
  End take_steps();
  double aim();
  double between() const;
  double newton_step(const Point& point) const;
  std::optional<End> take_trial(double length);
  std::optional<End> take_failure(double length);
  std::optional<End> step_inside(double length);
  std::optional<End> close_bracket();
  std::optional<End> judge_excess();
  bool seems_endless() const;
  bool is_endless(double share) const;
  bool has_met_rounding() const;
  End open_end(double value, Reach reach);
  End give_up() const;
  bool is_at_jump(double share) const;
  double ahead(double from, double to) const { return direction_ * (to - from); }

  Sheet* sheet_ = nullptr;
  estimate::DerivedEvaluator* function_ = nullptr;
  Levels levels_;
  int direction_ = 1;
  Tether tether_;
  Point inner_, outer_, trial_;
  std::optional<double> range_end_;

  bool has_outer_ = false, outer_is_newer_ = false, is_straining_ = false, has_met_pole_ = false;
  double origin_ = 0, first_spread_ = 0, first_width_ = 0;
  double stride_ = 0;                    // the longest step to try, in spreads
  double longest_ = 0;                   // and in the quantity's units, after a failure
  double softness_ = 0;                  // the slack in a step
  double miss_ = 0, previous_miss_ = 0;  // of the cut, by the last points
  int failures_ = 0, retreats_ = 0, reopenings_ = 0;
  Plateau plateau_;
};

}  // namespace wilks::inference
