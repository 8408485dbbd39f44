// Circular and hyperbolic functions. The sine of xsimd picks its method by the whole vector, which would
// let a row's bits depend on its neighbours.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/isa/elementary.hpp"

namespace wilks::kernels::WILKS_ISA {

inline constexpr double kPi = std::numbers::pi;

struct SinCos {
  Vec sin;
  Vec cos;
};

// For |r| <= pi / 4.
WILKS_INLINE SinCos small_sin_cos(Vec r) {
  const Vec square = r * r;
  return {fma(r * square, polynomial(square, coefficients::kSin), r),
          fma(square, polynomial(square, coefficients::kCos), 1.0)};
}

// The angle advanced by a whole number of quarter turns.
WILKS_INLINE SinCos turned(SinCos angle, Vec quarters) {
  const Bits count = to_bits(quarters + kRounder);
  const Mask odd = (from_bits(count << 63) | Vec(1.0)) < 0.0;
  const Vec sign = from_bits((count >> 1) << 63);
  return {select(odd, angle.cos, angle.sin) ^ sign, select(odd, -angle.sin, angle.cos) ^ sign};
}

// Up to here, the products with the parts of pi / 2 are exact.
inline constexpr double kLargestReducedAngle = 1e6;

[[gnu::noinline, gnu::cold]] inline SinCos sin_cos_by_lane(Vec x) {
  double sines[kLanes], cosines[kLanes];
  store(sines, x);
  for (int lane = 0; lane < kLanes; ++lane) {
    cosines[lane] = std::cos(sines[lane]);
    sines[lane] = std::sin(sines[lane]);
  }
  return {load(sines), load(cosines)};
}

WILKS_INLINE SinCos sin_cos(Vec x) {
  const Vec quarters = fma(x, 2 / kPi, kRounder) - kRounder;
  Vec r = x;
#pragma GCC unroll 4
  for (const double part : coefficients::kHalfPiParts) r = fnma(quarters, part, r);
  const SinCos result = turned(small_sin_cos(r), quarters);
  const Mask large = abs(x) > kLargestReducedAngle;
  if (none(large)) [[likely]] {
    return result;
  }
  const SinCos slow = sin_cos_by_lane(x);
  return {select(large, slow.sin, result.sin), select(large, slow.cos, result.cos)};
}

WILKS_INLINE Vec sin(Vec x) { return select(x == 0.0, x, sin_cos(x).sin); }
WILKS_INLINE Vec cos(Vec x) { return sin_cos(x).cos; }

WILKS_INLINE Vec tan(Vec x) {
  const SinCos angle = sin_cos(x);
  return select(x == 0.0, x, angle.sin / angle.cos);
}

WILKS_INLINE Vec arctan(Vec x) { return xsimd::atan(x); }
WILKS_INLINE Vec arcsin(Vec x) { return xsimd::asin(x); }

WILKS_INLINE Vec arctan2(Vec y, Vec x) {
  // Equal sizes include 0 / 0 and inf / inf.
  const Vec slope = select(abs(y) == abs(x), select(y == 0.0, 0.0, 1.0), abs(y / x));
  const Vec angle = arctan(slope);
  return with_sign_of(y, select(with_sign_of(x, 1.0) < 0.0, kPi - angle, angle));
}

// exp(x) / 2 for x >= 0, which is finite a little further than exp(x).
WILKS_INLINE Vec half_exp(Vec x) {
  const Mask large = x > 700.0;
  return exp(select(large, x - 1.0, x)) * select(large, std::numbers::e / 2, 0.5);
}

WILKS_INLINE Vec sinh(Vec x) {
  const Vec size = abs(x);
  const Vec grown = expm1(size);
  Vec result = 0.5 * (grown + grown / (grown + 1.0));
  if (any(size > 700.0)) result = select(size > 700.0, half_exp(size), result);
  return with_sign_of(x, result);
}

WILKS_INLINE Vec cosh(Vec x) {
  const Vec half = half_exp(abs(x));
  return half + 0.25 / half;
}

WILKS_INLINE Vec tanh(Vec x) {
  const Vec grown = expm1(2.0 * at_most(abs(x), 20.0));
  return with_sign_of(x, grown / (grown + 2.0));
}

WILKS_INLINE Vec arcsinh(Vec x) {
  const Vec size = abs(x);
  const Vec square = x * x;
  const Mask large = size > 0x1p60;  // log(2 |x|) from here on, so the square may overflow
  LogParts parts = log1p_parts(select(large, size, size + square / (1.0 + sqrt(1.0 + square))));
  parts.exponent += select(large, 1.0, 0.0);
  return with_sign_of(x, log(parts));
}

}  // namespace wilks::kernels::WILKS_ISA
