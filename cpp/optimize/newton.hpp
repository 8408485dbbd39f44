// Newton's method, safeguarded against indefinite Hessians, undefined regions, saddles and false maxima.
#pragma once

#include "optimize/curvature.hpp"
#include "optimize/search.hpp"

namespace wilks::optimize {

// Keeps its storage between searches, so that a small fit allocates nothing.
class Newton {
 public:
  // `search.at` must hold a finite Hessian at `search.x`. A positive `good_enough` ends the search as soon as
  // the Newton decrement is that small, with less proof. Unless `is_patient`, it gives up after many short
  // steps.
  Stop run(Objective& objective, Search& search, const Observer& observer, double good_enough = 0,
           bool is_patient = true);

  // Several steps of the last search had to be shortened, as on a curved ridge.
  bool has_crawled() const { return shortened_ >= 3; }

  // At the last iterate.
  const Curvature& curvature() const { return curvature_; }

  // The length in coordinate i over which one observation's log-density changes markedly.
  double typical(int i) const { return typical_[i]; }

 private:
  void begin();
  void propose();
  bool is_short(double share) const;
  bool is_maximum() const;
  bool is_saddle() const;
  bool has_run_out_of_digits() const;
  void take_last_step();
  double limit_step();
  bool try_length(double length, Evaluation& at);
  bool gains(double length) const;
  void widen_radius();
  bool advance();
  double extend(double length);

  Objective* objective_ = nullptr;
  Search* search_ = nullptr;
  Curvature curvature_;
  Evaluation trial_, further_;
  Vector typical_, trial_x_, previous_pivots_, column_;
  double observations_ = 1;
  double decrement_ = 0, previous_decrement_ = 0, rounding_ = 0;
  double slope_ = 0, radius_ = 0;
  // Iterations in a row with next to no gain, with linear gain, and with tiny steps.
  int quiet_ = 0, slow_ = 0, cramped_ = 0;
  int shortened_ = 0;
};

}  // namespace wilks::optimize
