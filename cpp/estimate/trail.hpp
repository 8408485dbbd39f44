// How far an ascent has come, and which of its coordinates no longer move.
#pragma once

#include <algorithm>

#include "likelihood/likelihood.hpp"
#include "optimize/newton.hpp"

namespace wilks::estimate {

using optimize::Matrix;
using optimize::Vector;

// Why a coordinate no longer moves.
enum class Hold {
  free,
  exact,        // at a kink or at an end of the support
  edge,         // at an edge of the space
  rounding,     // on the way to one, as far as the formula has digits
  bound,        // at a bound of the user's, from which it may be released
  meaningless,  // an edge has left it without effect
};

// Keeps its storage between ascents.
struct Trail {
  // Holds the `kinked` coordinates, and those that start on an edge, which only a known maximum may.
  void begin(likelihood::Likelihood& of, const Vector& start, bool from_maximum,
             const std::vector<int>& kinked);

  // Fills `search.at`, with the held coordinates fixed. Returns whether it is finite.
  bool evaluate(optimize::Order order = optimize::Order::hessian);

  int size() const { return static_cast<int>(holds.size()); }
  double travelled(int i) const { return search.x[i] - start_x[i]; }
  bool is_free(int i) const { return holds[i] == Hold::free; }
  bool has(Hold why) const { return std::ranges::find(holds, why) != holds.end(); }
  likelihood::Edge edge_towards(int i, double direction) const;

  void hold(int i, Hold why, double reported);
  void hold_at_end(int i, double direction);
  void hold_at_bound();  // the one that the last step met

  // Each changes what is held if it finds a reason to, and says whether it has.
  bool release_a_bound();
  bool reach_the_support();
  bool stop_short_of_rounding();

  likelihood::Likelihood* likelihood = nullptr;
  optimize::Newton newton;
  optimize::Search search;
  std::vector<Hold> holds;
  std::vector<int> held;
  Vector start_x;
  Vector reported_x;  // of the held coordinates
  Matrix covariance;  // of the coordinates, at a maximum
};

}  // namespace wilks::estimate
