// Step control: a length that meets the strong Wolfe conditions.
#pragma once

#include "optimize/search.hpp"

namespace wilks::optimize {

class LineSearch {
 public:
  // A length is good if it gains, and leaves at most `tightness` of the slope, of either sign.
  LineSearch(Objective& objective, double tightness) : objective_(objective), tightness_(tightness) {}

  // Moves the search along its step, which must lead uphill, by at most `longest` times that. Changes of the
  // value within `noise` are judged by the slope. If no length is good, it settles for one that gains, or
  // else returns false. Sets `search.bound` to the coordinate whose bound it has met, or to -1.
  bool advance(Search& search, double longest, double noise);

 private:
  struct Point {
    double length, value, slope;
  };

  Point probe(Search& search, double length);
  static double between(const Point& low, const Point& high, double noise);

  Objective& objective_;
  double tightness_;
  Vector trial_x_;
  Evaluation trial_, kept_;
};

}  // namespace wilks::optimize
