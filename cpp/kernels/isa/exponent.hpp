// Taking doubles apart and putting them together. AVX-512 has instructions for both.
#pragma once

#include "kernels/isa/simd.hpp"

namespace wilks::kernels::WILKS_ISA {

// Adding this rounds a number below 2^51 to a whole one, which then lies in the low bits of the sum.
inline constexpr double kRounder = 0x1.8p52;
inline constexpr std::uint64_t kSignAndExponent = 0xfffull << 52;

// The top twelve bits, read as a signed number.
WILKS_INLINE Vec top_bits_value(Bits bits) {
#if XSIMD_WITH_AVX512DQ
  return _mm512_cvtepi64_pd(_mm512_srai_epi64(bits, 52));
#else
  return from_bits((bits >> 52) ^ to_bits(kRounder + 2048)) - (kRounder + 2048);
#endif
}

// 2^k for whole k in [-1022, 1023].
WILKS_INLINE Vec power_of_two(Vec k) { return from_bits(to_bits(k + (kRounder + 1023)) << 52); }

// x 2^k for whole k in [-2044, 2046].
WILKS_INLINE Vec times_power_of_two(Vec x, Vec k) {
#if XSIMD_WITH_AVX512DQ
  return _mm512_scalef_pd(x, k);
#else
  const Mask extreme = abs(k) > 1022.0;
  if (none(extreme)) [[likely]] {
    return x * power_of_two(k);
  }
  const Vec half = select(extreme, fma(k, 0.5, kRounder) - kRounder, 0.0);
  return x * power_of_two(half) * power_of_two(k - half);
#endif
}

// x = mantissa 2^exponent with the mantissa in [3/4, 3/2). Where log(x) is not finite, the exponent is
// log(x).
struct Split {
  Vec mantissa;
  Vec exponent;
};

#if XSIMD_WITH_AVX512DQ
WILKS_INLINE Split split(Vec x) {
  constexpr auto kNaNIfNegative = _MM_MANTISSA_SIGN_ENUM(_MM_MANT_SIGN_zero | _MM_MANT_SIGN_nan);
  const Vec mantissa = _mm512_getmant_pd(x, _MM_MANT_NORM_p75_1p5, kNaNIfNegative);
  return {mantissa, Vec(_mm512_getexp_pd(x)) - Vec(_mm512_getexp_pd(mantissa))};
}
#else
WILKS_INLINE Split split_normal(Vec x) {
  const Bits distance = to_bits(x) - to_bits(0.75);
  return {from_bits(to_bits(x) - (distance & kSignAndExponent)), top_bits_value(distance)};
}

WILKS_INLINE Split split(Vec x) {
  const Mask normal = (x >= 0x1p-1022) & (x < kInf);
  if (all(normal)) [[likely]] {
    return split_normal(x);
  }
  const Split raised = split_normal(select(normal, x, x * 0x1p54));
  const Vec exponent = raised.exponent - select(normal, 0.0, 54.0);
  const Vec edge = select(x == 0.0, -kInf, select(x > 0.0, kInf, kNaN));
  return {raised.mantissa, select((x > 0.0) & (x < kInf), exponent, edge)};
}
#endif

}  // namespace wilks::kernels::WILKS_ISA
