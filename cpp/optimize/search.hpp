// The state of a search, and the ways in which it ends.
#pragma once

#include <functional>

#include "optimize/objective.hpp"

namespace wilks::optimize {

enum class Stop {
  exhausted,  // out of iterations
  stalled,    // no step along the direction gains
  maximum,    // the score is zero and the curvature negative and steady
  drifting,   // the gains have died away, but the steps have not
  flat,       // the score is zero and some direction has no curvature
  diverged,   // the value has grown beyond all reason
  bound,      // the step has met a bound
  halted,     // by the observer
};

struct Search {
  Vector x;
  Evaluation at;  // at x
  Vector step;    // the last one proposed
  // If another method ran before Newton's, the typical lengths at its start. On the way to infinity they grow
  // until any step looks short.
  Vector typical;
  int iterations = 0;
  int passes = 0;  // evaluations of the objective, of any order
  int bound = -1;  // the coordinate of Stop::bound
};

// The scale of the value's changes, and multiples of it: what may be a formula's rounding, so that the slope
// must judge; the most that one step may promise; and what no maximum lies above.
inline double magnitude(const Search& search, double observations) {
  return std::abs(search.at.value) + observations;
}
inline constexpr double kValueNoise = 1e-9, kPlausibleGain = 4, kAbsurdValue = 1e9;

// How many of the search's steps fit inside the bounds. Writes the coordinate whose bound comes first.
inline double room(const Objective& objective, const Search& search, int& bound) {
  double most = INFINITY;
  for (int i = 0; i < search.step.size(); ++i) {
    const double step = search.step[i];
    if (step == 0) continue;
    const Axis axis = objective.axis(i);
    const double fits = ((step > 0 ? axis.upper : axis.lower) - search.x[i]) / step;
    if (fits < most) most = fits, bound = i;
  }
  return most;
}

// Sees each new iterate, and ends the search by returning false.
using Observer = std::function<bool(const Search&)>;

}  // namespace wilks::optimize
