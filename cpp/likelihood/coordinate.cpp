#include "likelihood/coordinate.hpp"

#include <algorithm>
#include <limits>

namespace wilks::likelihood {

double Coordinate::inside(double value) const {
  if (value > lower && value < upper) return value;
  if (std::isfinite(lower) && std::isfinite(upper)) {
    return lower + (upper - lower) * (value <= lower ? 0.01 : value >= upper ? 0.99 : 0.5);
  }
  if (is_real()) return 0;
  const double end = std::isfinite(lower) ? lower : upper, overshoot = std::abs(value - end);
  const double distance = std::isfinite(overshoot) && overshoot > 0 ? overshoot
                          : end != 0                                ? 1e-3 * std::abs(end)
                                                                    : 1;
  return std::isfinite(lower) ? end + distance : end - distance;
}

double Coordinate::anchor_at(double value, bool allow_edges) {
  value = std::clamp(value, least, most);
  anchor_ = inside(value);
  if (anchor_ < least || anchor_ > most) anchor_ = lowest() / 2 + highest() / 2;
  axis_ = {!is_real(), least > lower ? locate(least) : -INFINITY, most < upper ? locate(most) : INFINITY};
  const bool on_edge = allow_edges && std::isfinite(value) && (value == lower || value == upper);
  return locate(on_edge ? value : anchor_);
}

double Coordinate::value(double x) const {
  if (x <= axis_.lower) return lowest();
  if (x >= axis_.upper) return highest();
  if (is_real()) return unit * x;
  if (x == 0) return anchor_;
  if (upper == INFINITY) return lower + (anchor_ - lower) * std::exp(x);
  if (lower == -INFINITY) return upper - (upper - anchor_) * std::exp(-x);
  const double odds = (anchor_ - lower) / (upper - anchor_) * std::exp(x);
  return odds < 1 ? lower + (upper - lower) * (odds / (1 + odds)) : upper - (upper - lower) / (1 + odds);
}

double Coordinate::locate(double value) const {
  if (is_real()) return value / unit;
  if (value == anchor_) return 0;
  return (std::isfinite(lower) ? std::log((value - lower) / (anchor_ - lower)) : 0) -
         (std::isfinite(upper) ? std::log((upper - value) / (upper - anchor_)) : 0);
}

double Coordinate::rate(double value) const {
  if (is_real()) return unit;
  if (upper == INFINITY) return value - lower;
  if (lower == -INFINITY) return upper - value;
  return (value - lower) * ((upper - value) / (upper - lower));
}

double Coordinate::bend(double value) const {
  const bool has_lower = std::isfinite(lower), has_upper = std::isfinite(upper);
  return has_lower && has_upper ? (upper + lower - 2 * value) / (upper - lower) : has_lower - has_upper;
}

double Coordinate::resolution(double x) const {
  constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  if (is_real()) return kEpsilon * std::abs(x);
  if (lower == 0 && upper == INFINITY) return kEpsilon * (1 + std::abs(x));
  const double at = value(x);
  return kEpsilon * (std::abs(at) / rate(at) + std::abs(x));
}

}  // namespace wilks::likelihood
