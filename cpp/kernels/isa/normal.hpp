// The standard normal distribution function, its inverse and its logarithm.
#pragma once

#include <numbers>

#include "kernels/isa/elementary.hpp"

namespace wilks::kernels::WILKS_ISA {

// exp(-x^2 / 2). Rounding the square would cost x^2 / 2 ulp, so the square of the leading bits goes first.
WILKS_INLINE Vec gaussian(Vec x) {
  const Vec size = at_most(abs(x), 40.0);
  const Vec head = from_bits(to_bits(size) & (~std::uint64_t{0} << 27));
  const Vec rest = (head - size) * (0.5 * (head + size));
  constexpr double kExpSeries[] = {1, 1, 1.0 / 2, 1.0 / 6};
  return exp(-0.5 * head * head) * polynomial(rest, kExpSeries);
}

// A distance t >= 0 into the tail, in the variables of the polynomials that cover all of it.
struct NormalTail {
  Vec scale;     // 1 / (t + 4)
  Vec position;  // (t - 4) / (t + 4)

  WILKS_INLINE explicit NormalTail(Vec t) : scale(1.0 / (t + 4.0)), position(fnma(8.0, scale, 1.0)) {}

  // ndtr(-t) exp(t^2 / 2).
  WILKS_INLINE Vec scaled_area() const { return scale * polynomial(position, coefficients::kNormalTail0); }
};

WILKS_INLINE Vec ndtr(Vec x) {
  const Vec tail = NormalTail(abs(x)).scaled_area() * gaussian(x);
  return select(x == 0.0, 0.5, select(x > 0.0, 1.0 - tail, tail));
}

WILKS_INLINE Vec erf(Vec x) {
  const Mask far = abs(x) > 1.0;
  const Vec central = x * polynomial(x * x, coefficients::kErf);
  if (none(far)) return central;
  const Vec tail = NormalTail(std::numbers::sqrt2 * abs(x)).scaled_area() * exp(-x * x);
  return select(far, with_sign_of(x, fnma(2.0, tail, 1.0)), central);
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

}  // namespace wilks::kernels::WILKS_ISA
