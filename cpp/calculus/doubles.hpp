// The doubles as an ordered set.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace wilks::calculus {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kLargest = std::numeric_limits<double>::max();

// Neighbouring doubles have neighbouring ordinals.
inline std::int64_t ordinal(double x) {
  const auto magnitude = std::bit_cast<std::int64_t>(std::abs(x));
  return x < 0 ? -magnitude : magnitude;
}

inline double from_ordinal(std::int64_t k) {
  return k < 0 ? -std::bit_cast<double>(-k) : std::bit_cast<double>(k);
}

// The next double after a finite x, in the direction +1 or -1.
inline double neighbour(double x, double direction) {
  return from_ordinal(ordinal(x) + (direction > 0 ? 1 : -1));
}

// The greatest power of two that does not exceed |x|; zero for subnormal numbers.
inline double binade(double x) {
  return std::bit_cast<double>(std::bit_cast<std::int64_t>(x) & ordinal(kInfinity));
}

// The distance between the doubles around x.
inline double spacing(double x) {
  return std::max(binade(x) * kEpsilon, std::numeric_limits<double>::denorm_min());
}

}  // namespace wilks::calculus
