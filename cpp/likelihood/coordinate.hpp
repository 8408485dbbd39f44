// The unconstrained coordinate in which one parameter is searched.
#pragma once

#include <algorithm>

#include "optimize/objective.hpp"

namespace wilks::likelihood {

// What it means for an estimate to run to an end of its range.
enum class Edge {
  none,     // there is no estimate
  space,    // it lies on the boundary of the parameter space
  support,  // an end of the support meets the extreme observation: an exact maximum
};

// x is the parameter over `unit` on the whole line. Otherwise it is the log of the distance from the one
// finite end, or the logit between two, counted from the anchor. The parameter grows with x.
class Coordinate {
 public:
  double lower = -INFINITY, upper = INFINITY;
  Edge lower_edge = Edge::none, upper_edge = Edge::none;
  double least = -INFINITY, most = INFINITY;  // the user's closed bounds
  double unit = 1;

  bool is_real() const { return lower == -INFINITY && upper == INFINITY; }

  // The ends of the range, within the bounds.
  double lowest() const { return std::max(lower, least); }
  double highest() const { return std::min(upper, most); }
  bool excludes(double value) const { return value < lowest() || value > highest(); }

  // Anchors the coordinate at a value, which it then gives back exactly, and returns its x.
  // With `allow_edges`, an end of the range has an infinite x; otherwise the value is moved inside.
  double anchor_at(double value, bool allow_edges);

  double value(double x) const;
  double locate(double value) const;
  double rate(double value) const;  // d value / dx
  double bend(double value) const;  // d rate / d value
  double resolution(double x) const;
  optimize::Axis axis() const { return axis_; }

 private:
  double inside(double value) const;

  double anchor_ = 0;
  optimize::Axis axis_;
};

}  // namespace wilks::likelihood
