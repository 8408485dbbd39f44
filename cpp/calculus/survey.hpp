// Finds where a density has its mass, from its logarithm alone.
//
// The range is divided at anchors: its finite ends, zero, sharp peaks and edges of the support. Seen from the
// nearest anchor, the density varies slowly with the log of the distance, whatever its units and offset.
#pragma once

#include "calculus/quadrature.hpp"
#include "calculus/small_vector.hpp"

namespace wilks::calculus {

// The points on one side of an anchor, by their distance from it.
struct Ray {
  double anchor;
  double direction;  // +1 or -1

  double at(double distance) const { return anchor + direction * distance; }
  double distance(double point) const { return direction * (point - anchor); }
};

// The stretch from an anchor halfway to the next, or to infinity. All but `log_mass` are distances.
struct Side {
  Ray ray;
  double length;
  double log_mass;     // roughly; -inf if no density was seen
  double first_bulk;   // the nearest maximum of the mass per log distance
  double last_bulk;    // and the farthest
  double significant;  // the mass beyond is lost in rounding
  double reach;        // the density beyond underflows
};

using Sides = SmallVector<Side, 8>;

// How far the log of a mass must lie below that of another to be lost in rounding, and to underflow.
inline constexpr double kLogNegligible = 42;
inline constexpr double kLogUnderflow = 745;

// Covers the open interval (lower, upper) with sides. If `discrete`, ends, anchors and probes are integers.
void survey(Integrand& integrand, double lower, double upper, bool discrete, Sides& sides);

}  // namespace wilks::calculus
