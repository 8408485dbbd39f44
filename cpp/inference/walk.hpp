// The safe way to an end: follows the profile in one sheet from point to point, until it has a bracket to
// close or has learnt that there is none.
#pragma once

#include <optional>

#include "inference/end.hpp"
#include "inference/probe.hpp"
#include "inference/tether.hpp"

namespace wilks::inference {

// Keeps its storage between ends.
class Walk {
 public:
  // The direction is -1 or 1.
  void begin(Sheet& sheet, estimate::DerivedEvaluator& function, const Levels& levels, int direction);

  End from_top();

  // Gives the furthest end so far back, unless a branch that is found from the start reaches beyond it.
  End beyond(const End& end, const Vector& start);

  std::optional<double> range_end() const { return range_end_; }

  // The last point that was above the cut or, after Reach::higher, the higher maximum.
  const Point& point() const { return inner_; }

  // The profile at values that lead away from the top, each raising its entry of `heights` or, if it is not
  // verified and higher, of `doubts`. False if it meets a higher maximum.
  bool trace(std::span<const double> values, std::span<const int> order, double* heights, double* doubts);

 private:
  // How the profile has behaved over the last steps that took it several times as far from the origin.
  struct Plateau {
    double change = INFINITY, previous = INFINITY, distance = 0;
  };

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
  bool is_endless(bool has_choice) const;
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
