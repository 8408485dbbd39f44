// The logarithm of the gamma function and the error of Stirling's formula, with their derivatives.
#pragma once

#include "kernels/isa/elementary.hpp"
#include "kernels/isa/trigonometric.hpp"

namespace wilks::kernels::WILKS_ISA {

// An argument z >= 1, in the variables of the polynomials.
struct GammaArgument {
  Vec reciprocal;
  Vec position;

  WILKS_INLINE explicit GammaArgument(Vec z) : reciprocal(1.0 / z), position(1.0 / (z + 1.5) - 0.1875) {}

  template <int K>
  WILKS_INLINE Vec stirling_derivative() const {
    const Vec u = reciprocal;
    const Vec u2 = u * u;
    if constexpr (K == 0) return polynomial(position, coefficients::kStirling0) * u;
    if constexpr (K == 1) return polynomial(position, coefficients::kStirling1) * u2;
    if constexpr (K == 2) return polynomial(position, coefficients::kStirling2) * u2 * u;
    if constexpr (K == 3) return polynomial(position, coefficients::kStirling3) * u2 * u2;
    if constexpr (K == 4) return polynomial(position, coefficients::kStirling4) * u2 * u2 * u;
  }
};

// Stirling's error at x less that at x + 1, which is (x + 1/2) log1p(1 / x) - 1.
template <int Order>
WILKS_INLINE std::array<Vec, Order + 1> stirling_step(Vec x) {
  const Mask tiny = x < 0x1p-900;  // 1 / x may overflow
  LogParts parts = log1p_parts(1.0 / abs(x * select(tiny, 0x1p100, 1.0)));
  parts.exponent += select(x < 0.0, kNaN, select(tiny, 100.0, 0.0));
  const Vec logarithm = log(parts);
  const Vec p = select(x < 0.0, kNaN, 1.0 / abs(fma(x, x, x)));

  std::array<Vec, Order + 1> d;
  d[0] = fma(x + 0.5, logarithm, -1.0);
  if constexpr (Order >= 1) d[1] = select(x == 0.0, -kInf, fnma(x + 0.5, p, logarithm));
  if constexpr (Order >= 2) d[2] = 0.5 * p * p;
  if constexpr (Order >= 3) d[3] = fnma(2.0, x, -1.0) * p * p * p;
  if constexpr (Order >= 4) d[4] = fma(3.0, p, 10.0) * p * p * p;
  return d;
}

// gammaln(x + 1) - (x + 1/2) log(x) + x - log(2 pi) / 2 for x >= 0.
template <int Order>
WILKS_INLINE std::array<Vec, Order + 1> stirling_error(Vec x) {
  const Mask small = x < 1.0;
  const GammaArgument z(select(small, x + 1.0, x));
  std::array<Vec, Order + 1> d;
  d[0] = z.stirling_derivative<0>();
  if constexpr (Order >= 1) d[1] = z.stirling_derivative<1>();
  if constexpr (Order >= 2) d[2] = z.stirling_derivative<2>();
  if constexpr (Order >= 3) d[3] = z.stirling_derivative<3>();
  if constexpr (Order >= 4) d[4] = z.stirling_derivative<4>();
  if (any(small)) {
    const auto step = stirling_step<Order>(x);
#pragma GCC unroll 5
    for (int k = 0; k <= Order; ++k) d[k] = select(small, d[k] + step[k], d[k]);
  }
  return d;
}

// Arguments above this need no reflection, since adding 1 to them gives at least 1.
inline constexpr double kLeastUnreflected = -0x1p-60;

template <int Order>
WILKS_INLINE std::array<Vec, Order + 1> unreflected_gammaln(Vec x) {
  const Mask small = x < 1.0;
  const Mask near_roots = x < 3.0;
  const Vec shifted = select(small, x + 1.0, x);
  const GammaArgument z(shifted);
  const Vec u = z.reciprocal;
  const Vec logarithm = log(abs(x));

  std::array<Vec, Order + 1> d;
  d.fill(0.0);
  if (!all(near_roots)) {
    d[0] = fma(x - 0.5, logarithm - 1.0, z.stirling_derivative<0>() + (kHalfLog2Pi - 0.5));
    if constexpr (Order >= 1) d[1] = logarithm + fnma(0.5, u, z.stirling_derivative<1>());
  }
  if constexpr (Order >= 2) d[2] = fma(u, fma(0.5, u, 1.0), z.stirling_derivative<2>());
  if constexpr (Order >= 3) d[3] = fnma(u * u, u + 1.0, z.stirling_derivative<3>());
  if constexpr (Order >= 4) d[4] = fma(u * u * u, fma(3.0, u, 2.0), z.stirling_derivative<4>());
  if (none(near_roots)) return d;

  // The roots are factored out, and small arguments step back down by gammaln(x) = gammaln(x + 1) - log(x).
  const Vec roots = (x - 1.0) * select(small, x, x - 2.0);
  const Vec value =
      fma(roots, polynomial(z.position, coefficients::kGammaln), select(small, -logarithm, 0.0));
  d[0] = select(near_roots, value, d[0]);
  const Vec pole = select(small, 1.0 / x, 0.0);
  const Vec pole2 = pole * pole;
  if constexpr (Order >= 1) {
    const Vec from_root = (shifted - coefficients::kDigammaRoot[0]) - coefficients::kDigammaRoot[1];
    d[1] = select(near_roots, fma(from_root, polynomial(z.position, coefficients::kDigamma), -pole), d[1]);
  }
  if constexpr (Order >= 2) d[2] = select(small, d[2] + pole2, d[2]);
  if constexpr (Order >= 3) d[3] = select(small, fnma(2.0 * pole, pole2, d[3]), d[3]);
  if constexpr (Order >= 4) d[4] = select(small, fma(6.0 * pole2, pole2, d[4]), d[4]);
  return d;
}

// By Gamma(x) Gamma(1 - x) = pi / sin(pi x). Odd derivatives have no sign at a pole, and are NaN there.
[[gnu::noinline, gnu::cold]] inline std::array<Vec, 5> reflected_gammaln(Vec x) {
  const Vec fraction = x - floor(x + 0.5);
  const Vec quarters = fma(2.0, fraction, kRounder) - kRounder;
  const SinCos angle = turned(small_sin_cos(kPi * fnma(0.5, quarters, fraction)), quarters);
  const Mask at_pole = x == floor(x);
  const Vec cot = kPi * angle.cos / angle.sin;
  const Vec csc2 = fma(cot, cot, kPi * kPi);
  const auto mirror = unreflected_gammaln<4>(1.0 - x);
  return {select(at_pole, kInf, -log(abs(angle.sin) / kPi) - mirror[0]),
          select(at_pole, kNaN, mirror[1] - cot), select(at_pole, kInf, csc2 - mirror[2]),
          select(at_pole, kNaN, mirror[3] - 2.0 * cot * csc2),
          select(at_pole, kInf, 2.0 * csc2 * fma(2.0 * cot, cot, csc2) - mirror[4])};
}

// log |Gamma(x)|.
template <int Order>
WILKS_INLINE std::array<Vec, Order + 1> gammaln(Vec x) {
  auto d = unreflected_gammaln<Order>(x);
  const Mask negative = x < kLeastUnreflected;
  if (any(negative)) [[unlikely]] {
    const auto reflected = reflected_gammaln(x);
#pragma GCC unroll 5
    for (int k = 0; k <= Order; ++k) d[k] = select(negative, reflected[k], d[k]);
  }
  return d;
}

}  // namespace wilks::kernels::WILKS_ISA
