// Quotients with a removable singularity at 0, with their derivatives.
#pragma once

#include "kernels/isa/elementary.hpp"

namespace wilks::kernels::WILKS_ISA {

// log1p(x) / x. With s = x / (2 + x), log1p(x) = 2 atanh(s), and every derivative is a rational function plus
// a remainder of that series, with no cancellation between the two.
template <int Order>
WILKS_INLINE std::array<Vec, Order + 1> log1p_ratio(Vec x) {
  const Vec r = 1.0 / (2.0 + x);
  const Vec s = x * r;
  const Vec square = s * s;
  Vec from_fifth = polynomial(square, coefficients::kAtanhWide);  // (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5
  Vec from_third = fma(square, from_fifth, 2.0 / 3);              // (2 atanh(s) - 2 s) / s^3
  std::array<Vec, Order + 1> d;
  d[0] = fnma(s, fnma(s * r, from_third, 1.0), 1.0);

  const Mask near = square <= 0.25;
  const bool any_far = !all(near);
  if (any_far) {
    const Vec logarithm = log(1.0 + x);  // the sum rounds harmlessly this far from 0
    const Vec reciprocal = 1.0 / x;
    const Vec inverse_s = fma(2.0, reciprocal, 1.0);
    const Vec inverse_square = inverse_s * inverse_s;
    d[0] = select(near, d[0], logarithm * reciprocal);
    from_third = select(near, from_third, fma(logarithm, inverse_s, -2.0) * inverse_square);
    from_fifth = select(near, from_fifth, (from_third - 2.0 / 3) * inverse_square);
  }

  const Vec a = 1.0 + 1.0 / (1.0 + x);  // 2 / (1 + s)
  const Vec r2 = r * r;
  if constexpr (Order >= 1) d[1] = -r * fma(s, from_third, a) * r;
  if constexpr (Order >= 2) d[2] = fma(a, a, 2.0 * from_third) * r * r2;
  if constexpr (Order >= 3) d[3] = -r2 * fma(a, fma(a, fma(a, 2.0, 1.0), 2.0), 6.0 * s * from_fifth) * r2;
  if constexpr (Order >= 4) d[4] = fma(a * a, fma(a, fma(a, 6.0, 4.0), 4.0), 24.0 * from_fifth) * r2 * r * r2;

  if (any_far && any((x == -1.0) | (x == kInf))) [[unlikely]] {
#pragma GCC unroll 5
    for (int k = 0; k <= Order; ++k)
      d[k] = select(x == kInf, 0.0, select(x == -1.0, k % 2 ? -kInf : kInf, d[k]));
  }
  return d;
}

// expm1(x) / x. Derivative k is the integral of t^k exp(x t) over [0, 1], so x d[k] = exp(x) - k d[k - 1],
// which is stable upwards far from 0 and downwards near it.
template <int Order>
WILKS_INLINE std::array<Vec, Order + 1> expm1_ratio(Vec x) {
  constexpr double kShift = 16;  // the quotient is finite for a while after exp(x) has overflowed
  constexpr double kExpShift = 8886110.5205078726368;
  const Mask large = x > 700.0;
  x = at_most(x, kExpHighest + kShift - 1);
  const ExpParts parts = exp_parts(select(large, x - kShift, x));
  const Vec grown = exp(parts);

  std::array<Vec, Order + 1> d;
  d[0] = select(x == 0.0, 1.0, expm1(parts) / x);
  if constexpr (Order >= 1) {
    const Vec reciprocal = 1.0 / x;
#pragma GCC unroll 4
    for (int k = 1; k <= Order; ++k) d[k] = fnma(double(k), d[k - 1], grown) * reciprocal;

    const Mask near = abs(x) < 3.0;
    if (any(near)) {
      Vec moment = polynomial(x, coefficients::kExpMoment);  // d[k] / exp(x)
#pragma GCC unroll 4
      for (int k = 4; k >= 1; --k) {
        if (k <= Order) d[k] = select(near, grown * moment, d[k]);
        moment = fnma(x, moment, 1.0) * (1.0 / k);
      }
    }
  }
  const Vec unshift = select(large, kExpShift, 1.0);
#pragma GCC unroll 5
  for (Vec& derivative : d) derivative *= unshift;
  return d;
}

}  // namespace wilks::kernels::WILKS_ISA
