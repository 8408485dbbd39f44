// Looks around a point by values alone, where the quantity's slope says nothing or cannot be followed.
#pragma once

#include <optional>

#include "inference/sheet.hpp"

namespace wilks::inference {

// Below this, the reciprocal of a spread, which is like a slope of the profile, may overflow.
constexpr double kLeastSpread = 1e-300;

// A move changes one coordinate, up or down. Its length is in the sheet's deviations.
class Probe {
 public:
  Probe(Sheet& sheet, estimate::DerivedEvaluator& function, const Vector& parameters, int direction);

  // Whether the quantity is finite, has a slope, and lies beyond `value` somewhere on the way out.
  bool find_slope(double value);

  // The quantity, if close by and above the cut it is infinite or level, and does not fall short of `value`.
  // So does an exceedance probability end where the support does.
  std::optional<double> find_level(double value, double cut);

  // Whether close by and above the cut the quantity passes through infinity, and comes back from the far side
  // of `origin`, as a ratio does where its denominator changes sign.
  bool find_pole(double origin, double cut);

  // Of the point that was found.
  const Vector& parameters();
  double height() const { return at_.value; }

 private:
  int moves() const { return 2 * static_cast<int>(centre_.size()); }
  double quantity_after(int move, double length);
  double spread();
  bool is_above(double cut);

  Sheet& sheet_;
  estimate::DerivedEvaluator& function_;
  int direction_;
  double longest_ = 1;  // of a move that is close by
  optimize::Evaluation at_;
  Vector centre_, deviations_, x_, parameters_;
};

}  // namespace wilks::inference
