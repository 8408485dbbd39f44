// The standard normal distribution function, its inverse and its logarithm.
#pragma once

#include <numbers>

#include "kernels/isa/elementary.hpp"

namespace wilks::kernels::WILKS_ISA {

inline constexpr double kNormalPeak = 0.39894228040143267794;  // 1 / sqrt(2 pi)
inline constexpr double kNormalReach = 40;                     // the density is 0 from here on

// Rounding x^2 would cost x^2 / 2 ulp, so the exact square of the leading bits goes first.
WILKS_INLINE Vec normal_density(Vec x) {
  const Vec size = at_most(abs(x), kNormalReach);
  const Vec head = from_bits(to_bits(size) & (~std::uint64_t{0} << 27));
  const Vec rest = (head - size) * (0.5 * (head + size));
  static constexpr double kPeakTimesExp[] = {kNormalPeak, kNormalPeak, kNormalPeak / 2, kNormalPeak / 6};
  return exp(-0.5 * head * head) * polynomial(rest, kPeakTimesExp);
}

// The normal tail beyond t >= 0.
struct NormalTail {
  Vec scale;        // 1 / (t + 4)
  Vec position;     // (t - 4) / (t + 4), in which one polynomial covers every t
  Vec mean_excess;  // the mean distance beyond t, which is the slope of log_ndtr_scaled at -t
  Vec hazard;       // the density at t over the area beyond it
};

WILKS_INLINE NormalTail normal_tail(Vec t) {
  const Vec scale = 1.0 / (t + 4.0);
  const Vec position = fnma(8.0, scale, 1.0);
  const Vec mean_excess = scale * polynomial(position, coefficients::kNormalTail1);
  return {scale, position, mean_excess, t + mean_excess};
}

WILKS_INLINE Vec ndtr(Vec x) {
  const Vec tail = normal_density(x) / normal_tail(abs(x)).hazard;
  return select(x == 0.0, 0.5, select(x > 0.0, 1.0 - tail, tail));
}

WILKS_INLINE Vec erf(Vec x) {
  const Mask far = abs(x) > 1.0;
  const Vec central = x * polynomial(x * x, coefficients::kErf);
  if (none(far)) return central;
  const Vec tail = exp(-x * x) / normal_tail(std::numbers::sqrt2 * abs(x)).hazard;
  return select(far, with_sign_of(x, fnma(2 * kNormalPeak, tail, 1.0)), central);
}

WILKS_INLINE Vec ndtri(Vec p) {
  const Vec centred = fma(2.0, p, -1.0);
  const Vec w = -log(4.0 * p * (1.0 - p));
  const Vec central = centred * polynomial(w - 2.0, coefficients::kNdtriCentre);
  const Mask far = w > 4.0;
  if (none(far)) return central;
  const Vec t = -log(at_most(p, 1.0 - p));
  const Vec size = sqrt(t) * polynomial(log(t) - 4.0, coefficients::kNdtriTail);
  return select(far, with_sign_of(centred, select(t == kInf, kInf, size)), central);
}

struct NormalPoint {
  NormalTail tail;  // beyond |x|
  Vec density;      // needed only where x > 0
};

WILKS_INLINE NormalPoint normal_point(Vec x) {
  return {normal_tail(abs(x)), any(x > 0.0) ? normal_density(x) : 0.0};
}

// log_ndtr and its derivatives, with x^2 / 2 added if `Scaled`. On the left the scaled form is the natural
// one, and on the right the plain form.
template <int Order, bool Scaled = false>
WILKS_INLINE std::array<Vec, Order + 1> log_ndtr_of_point(Vec x, const NormalPoint& point) {
  const auto& [tail, density] = point;
  const Mask right = x > 0.0;
  const Vec beyond = density / tail.hazard;

  // One logarithm serves both sides.
  std::array<Vec, Order + 1> d;
  const Vec logarithm =
      log_given_excess(select(right, 1.0 - beyond, tail.hazard), select(right, -beyond, tail.hazard - 1.0));
  const Vec left_scaled = -kHalfLog2Pi - logarithm;
  d[0] = Scaled ? select(right, fma(0.5 * x, x, logarithm), left_scaled)
                : select(right, logarithm, fnma(0.5 * x, x, left_scaled));

  // The mean, the mean distance from -x, and the higher cumulants of a normal cut off below -x.
  const Vec mean = density / (1.0 - beyond);
  const Vec distance = at_most(x, kNormalReach) + mean;
  const Vec variance = fnma(mean, distance, 1.0);
  const Vec third = mean * fma(distance, distance, -variance);
  const Vec scale2 = tail.scale * tail.scale;
  if constexpr (Order >= 1) {
    d[1] = Scaled ? select(right, x + mean, tail.mean_excess) : select(right, mean, tail.hazard);
  }
  if constexpr (Order >= 2 && Scaled) {
    d[2] = select(right, variance, scale2 * polynomial(tail.position, coefficients::kNormalTail2));
  } else if constexpr (Order >= 2) {
    d[2] = -select(right, mean * distance, select(x < -1e10, 1.0, tail.hazard * tail.mean_excess));
  }
  if constexpr (Order >= 3) {
    d[3] = select(right, third, scale2 * polynomial(tail.position, coefficients::kNormalTail3) * tail.scale);
  }
  if constexpr (Order >= 4) {
    const Vec fourth = mean * fma(distance, fnma(distance, distance, 3.0 * variance), -third);
    d[4] = select(right, fourth, scale2 * polynomial(tail.position, coefficients::kNormalTail4) * scale2);
  }
  return d;
}

}  // namespace wilks::kernels::WILKS_ISA
