// The vector type of this build, and its basic operations.
//
// The linker keeps one copy of each inline function, whichever build it came from. So code in this folder
// lives in the build's own namespace, calls only trivial parts of the standard library, and has no Vec
// at namespace scope, whose initialiser would run on every processor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

// GCC 12 warns about the undefined operands inside its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#include "kernels/kernels.hpp"

// A call spills every vector register and keeps constants from being hoisted out of the loop.
#define WILKS_INLINE [[gnu::always_inline]] inline

namespace wilks::kernels::WILKS_ISA {

using Vec = xsimd::batch<double>;
using Mask = xsimd::batch_bool<double>;
using Bits = xsimd::batch<std::uint64_t>;

inline constexpr int kLanes = Vec::size;
static_assert(kPadding % kLanes == 0);

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

WILKS_INLINE Vec load(const double* from) { return Vec::load_unaligned(from); }
WILKS_INLINE void store(double* to, Vec x) { x.store_unaligned(to); }
WILKS_INLINE double first_lane(Vec x) { return x.first(); }

WILKS_INLINE Bits to_bits(Vec x) { return xsimd::bitwise_cast<std::uint64_t>(x); }
WILKS_INLINE Vec from_bits(Bits bits) { return xsimd::bitwise_cast<double>(bits); }

// Unlike those of xsimd, these accept plain numbers. The x86 baseline rounds the product of an fma.
WILKS_INLINE Vec fma(Vec a, Vec b, Vec c) { return xsimd::fma(a, b, c); }
WILKS_INLINE Vec select(Mask condition, Vec a, Vec b) { return xsimd::select(condition, a, b); }
WILKS_INLINE Vec select(Mask condition, double a, double b) { return select(condition, Vec(a), Vec(b)); }

// c - a b. On NEON, xsimd would not fuse it.
WILKS_INLINE Vec fnma(Vec a, Vec b, Vec c) {
  return XSIMD_WITH_NEON64 ? fma(-a, b, c) : xsimd::fnma(a, b, c);
}

// Both keep a NaN in x, which xsimd's min and max do for their first operand.
WILKS_INLINE Vec at_most(Vec x, Vec limit) { return xsimd::min(x, limit); }
WILKS_INLINE Vec at_least(Vec x, Vec limit) { return xsimd::max(x, limit); }

// For a `magnitude` that is not negative, or has that sign already.
WILKS_INLINE Vec with_sign_of(Vec x, Vec magnitude) { return magnitude | (x & Vec(-0.0)); }

// c[First] + c[First + Step] x + c[First + 2 Step] x^2 + ...
template <std::size_t First, std::size_t Step, std::size_t N>
WILKS_INLINE Vec horner(Vec x, const double (&c)[N]) {
  constexpr std::size_t kTerms = (N - First + Step - 1) / Step;
  Vec sum = c[First + (kTerms - 1) * Step];
#pragma GCC unroll 64
  for (std::size_t k = kTerms - 1; k > 0; --k) sum = fma(sum, x, c[First + (k - 1) * Step]);
  return sum;
}

// c[0] + c[1] x + ..., in independent chains, since one long chain would wait on its own latency.
template <std::size_t N>
WILKS_INLINE Vec polynomial(Vec x, const double (&c)[N]) {
  if constexpr (N < 6) {
    return horner<0, 1>(x, c);
  } else if constexpr (N < 16) {
    const Vec square = x * x;
    return fma(horner<1, 2>(square, c), x, horner<0, 2>(square, c));
  } else {
    const Vec square = x * x;
    const Vec fourth = square * square;
    const Vec high = fma(horner<3, 4>(fourth, c), x, horner<2, 4>(fourth, c));
    return fma(fma(high, x, horner<1, 4>(fourth, c)), x, horner<0, 4>(fourth, c));
  }
}

// Calls finish(row, start(row)) for each vector of rows. A long chain of dependent instructions fills the
// processor's window before the next vector's can begin, so the two halves run as separate loops.
template <class Start, class Finish>
WILKS_INLINE void in_two_passes(int n, Start start, Finish finish) {
  constexpr int kChunk = 32 * kLanes;
  decltype(start(0)) states[kChunk / kLanes];
  for (std::ptrdiff_t begin = 0; begin < n; begin += kChunk) {
    const std::ptrdiff_t end = n - begin < kChunk ? n : begin + kChunk;
    auto* state = states;
    for (std::ptrdiff_t row = begin; row < end; row += kLanes) *state++ = start(row);
    state = states;
    for (std::ptrdiff_t row = begin; row < end; row += kLanes) finish(row, *state++);
  }
}

}  // namespace wilks::kernels::WILKS_ISA
