// Exponentials, logarithms and their cancellation-free combinations.
#pragma once

#include "kernels/isa/coefficients.hpp"
#include "kernels/isa/exponent.hpp"
#include "kernels/isa/simd.hpp"

namespace wilks::kernels::WILKS_ISA {

inline constexpr double kLog2 = 0x1.62e42fefa39efp-1;
inline constexpr double kHalfLog2Pi = 0.91893853320467274178;
// log(2) as a sum, whose first part times an exponent is exact.
inline constexpr double kLog2High = 0x1.62e42fefp-1;
inline constexpr double kLog2Low = 0x1.473de6af278edp-34;

// Beyond these, exp is 0 or infinite.
inline constexpr double kExpLowest = -746;
inline constexpr double kExpHighest = 710;

WILKS_INLINE Vec minus_multiple_of_log2(Vec x, Vec k) { return fnma(k, kLog2Low, fnma(k, kLog2High, x)); }

#if XSIMD_WITH_AVX512DQ
// The entries named by the lowest four bits of `index`.
WILKS_INLINE Vec look_up(const double (&table)[16], Vec index) {
  return _mm512_permutex2var_pd(load(table), to_bits(index), load(table + 8));
}
#endif

// exp(x) = (1 + excess) 2^exponent.
struct ExpParts {
  Vec excess;
  Vec exponent;
};

WILKS_INLINE ExpParts exp_parts(Vec x) {
  x = at_most(at_least(x, kExpLowest), kExpHighest);
  const Vec k = fma(x, 1 / kLog2, kRounder) - kRounder;
  const Vec r = minus_multiple_of_log2(x, k);
  return {fma(r * r, polynomial(r, coefficients::kExp), r), k};
}

WILKS_INLINE Vec exp(ExpParts parts) { return times_power_of_two(1.0 + parts.excess, parts.exponent); }

WILKS_INLINE Vec expm1(ExpParts parts) {
  // Past 2^60 either way, the smaller of the two terms no longer counts.
  const Vec k = at_least(parts.exponent, -60.0);
  return times_power_of_two(parts.excess + (1.0 - power_of_two(-at_most(k, 60.0))), k);
}

WILKS_INLINE Vec exp(Vec x) {
#if XSIMD_WITH_AVX512DQ
  // A table of 2^(j/16) fits in two registers and halves the polynomial.
  x = at_most(at_least(x, kExpLowest), kExpHighest);
  const Vec rounded = fma(x, 1 / kLog2, kRounder / 16);
  const Vec k = rounded - kRounder / 16;
  const Vec r = minus_multiple_of_log2(x, k);
  const Vec step = look_up(coefficients::kExp2Sixteenths, rounded);
  const Vec ratio = fma(r, polynomial(r, coefficients::kExpNarrow), 1.0);
  return times_power_of_two(fma(step * r, ratio, step), k);  // the instruction rounds k down
#else
  return exp(exp_parts(x));
#endif
}

WILKS_INLINE Vec expm1(Vec x) { return with_sign_of(x, expm1(exp_parts(x))); }

// The argument of a logarithm as (1 + excess) 2^exponent, with the excess in [-1/4, 1/2].
struct LogParts {
  Vec excess;
  Vec exponent;
};

// f - log1p(f) for such an excess, from log1p(f) = 2 atanh(s) and 2 s = f - s f.
WILKS_INLINE Vec log_shortfall(Vec f) {
  const Vec s = f / (2.0 + f);
  const Vec square = s * s;
  return s * fnma(square, polynomial(square, coefficients::kAtanh), f);
}

WILKS_INLINE Vec log(LogParts parts) {
#if XSIMD_WITH_AVX512DQ
  // A table in registers replaces the division.
  const Vec index = fma(parts.excess, 20.0, kRounder);
  const Vec step = look_up(coefficients::kLogSteps, index);
  const Vec r = fma(parts.excess, step, step - 1.0);
  const Vec coarse = fma(parts.exponent, kLog2, look_up(coefficients::kLogStepLogs, index));
  return coarse + fma(r * r, polynomial(r, coefficients::kLogNarrow), r);
#else
  return fma(parts.exponent, kLog2, parts.excess - log_shortfall(parts.excess));
#endif
}

WILKS_INLINE LogParts log_parts(Vec x) {
  const auto [mantissa, exponent] = split(x);
  return {mantissa - 1.0, exponent};
}

WILKS_INLINE Vec log(Vec x) { return log(log_parts(x)); }

// log(x), for a caller who knows x - 1 better than x does.
WILKS_INLINE Vec log_given_excess(Vec x, Vec x_minus_1) {
  const auto [mantissa, exponent] = split(x);
  return log(LogParts{select(exponent == 0.0, x_minus_1, mantissa - 1.0), exponent});
}

// The parts of 1 + x, free of the rounding of that sum.
WILKS_INLINE LogParts log1p_parts(Vec x) {
  const Vec exponent = split(1.0 + x).exponent;
  const Vec scale = times_power_of_two(1.0, -exponent);
  return {select(abs(exponent) < kInf, fma(x, scale, scale - 1.0), 0.0), exponent};
}

WILKS_INLINE Vec log1p_of_parts(Vec x, LogParts parts) { return with_sign_of(x, log(parts)); }
WILKS_INLINE Vec log1p(Vec x) { return log1p_of_parts(x, log1p_parts(x)); }

WILKS_INLINE Vec log1pmx_of_parts(Vec x, LogParts parts) {
  const auto [excess, exponent] = parts;
  const Vec result = (fma(exponent, kLog2High, -x) + excess) + (exponent * kLog2Low - log_shortfall(excess));
  return select(x == kInf, -kInf, result);
}

// log1p(x) - x.
WILKS_INLINE Vec log1pmx(Vec x) { return log1pmx_of_parts(x, log1p_parts(x)); }

// log(1 - exp(x)) for x <= 0.
WILKS_INLINE Vec log1mexp(Vec x) {
  const ExpParts parts = exp_parts(x);
  return log_given_excess(-expm1(parts), -exp(parts));
}

WILKS_INLINE Vec decay(Vec x) { return exp(x | Vec(-0.0)); }  // exp(-|x|)

// log(1 + exp(x)).
WILKS_INLINE Vec softplus_of_decay(Vec x, Vec small) {
  const Mask halve = small > 0.5;
  const LogParts parts{select(halve, fma(small, 0.5, -0.5), small), select(halve, 1.0, 0.0)};
  return at_least(x, 0.0) + log(parts);
}

// 1 / (1 + exp(-x)).
WILKS_INLINE Vec expit(Vec x) {
  const Vec small = decay(x);
  return select(x < 0.0, small, 1.0) / (1.0 + small);
}

// m = near 2^exponent, with near / x in [2/3, 3/2]. The bits of a positive normal number are close enough to
// its logarithm to find these without a division.
struct Aligned {
  Vec near;
  Vec exponent;
};

WILKS_INLINE Aligned align_with(Vec x, Vec m) {
  const Bits distance = to_bits(m) - (to_bits(x) - (std::uint64_t{1} << 51));
  return {from_bits(to_bits(m) - (distance & kSignAndExponent)), top_bits_value(distance)};
}

// The deviance by log(near / x) = 2 atanh(s), whose first term cancels against near - x on paper.
WILKS_INLINE Vec aligned_deviance(Vec x, Vec m, Aligned aligned) {
  const Vec gap = aligned.near - x;
  const Vec s = gap / (aligned.near + x);
  const Vec square = s * s;
  const Vec shift =
      fnma(aligned.exponent, x * kLog2Low, fnma(aligned.exponent * kLog2High, x, m - aligned.near));
  return fma(s, fnma(x * square, polynomial(square, coefficients::kAtanh), gap), shift);
}

// The deviance of any arguments, in units of the power of two next to x.
[[gnu::noinline, gnu::cold]] inline Vec extreme_deviance(Vec x, Vec m) {
  const Split x_split = split(x);
  const Split m_split = split(m);
  const Vec distance = m_split.exponent - x_split.exponent;
  Aligned aligned = align_with(x_split.mantissa, m_split.mantissa);
  aligned.exponent += distance;
  const Vec scaled_m = times_power_of_two(m_split.mantissa, at_least(distance, -100.0));
  Vec result = times_power_of_two(aligned_deviance(x_split.mantissa, scaled_m, aligned), x_split.exponent);
  result = select(distance > 100.0, m, result);
  result = select((m == 0.0) | (m == kInf) | (x == kInf), kInf, result);
  return select((x >= 0.0) & (m >= 0.0), select(x == 0.0, m, result), kNaN);
}

// x log(x / m) + m - x for x, m >= 0.
WILKS_INLINE Vec deviance(Vec x, Vec m) {
  const Mask zero = x == 0.0;  // common among counts, so it stays on the fast path
  const Vec positive = select(zero, 1.0, x);
  const Vec result = select(zero, m, aligned_deviance(positive, m, align_with(positive, m)));
  const Mask ordinary = (positive > 0x1p-900) & (positive < 0x1p900) & (m > 0x1p-900) & (m < 0x1p900);
  if (all(ordinary)) [[likely]] {
    return result;
  }
  return select(ordinary, result, extreme_deviance(x, m));
}

}  // namespace wilks::kernels::WILKS_ISA
