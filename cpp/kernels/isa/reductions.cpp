// Reductions. The order of operations depends on the row count alone, never on an address.
#include "kernels/isa/groups.hpp"
#include "kernels/isa/simd.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

// Fewer rows than a vector holds, read without touching the memory after them.
WILKS_INLINE Vec load_partial(const double* from, int count, double filler) {
#if XSIMD_WITH_AVX512DQ
  return _mm512_mask_loadu_pd(Vec(filler), static_cast<__mmask8>((1u << count) - 1), from);
#elif XSIMD_WITH_AVX2
  const __m256i wanted = _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3));
  return _mm256_blendv_pd(Vec(filler), _mm256_maskload_pd(from, wanted), _mm256_castsi256_pd(wanted));
#else
  double lanes[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = lane < count ? from[lane] : filler;
  return load(lanes);
#endif
}

struct Sum {
  static constexpr double kNeutral = 0;
  WILKS_INLINE static Vec take(Vec total, Vec a) { return total + a; }
  WILKS_INLINE static Vec take(Vec total, Vec a, Vec b) { return fma(a, b, total); }
  WILKS_INLINE static Vec take(Vec total, Vec a, Vec b, Vec c) { return fma(a * b, c, total); }
  WILKS_INLINE static double across_lanes(Vec total) { return reduce_add(total); }
};

struct Min {
  static constexpr double kNeutral = kInf;
  WILKS_INLINE static Vec take(Vec least, Vec a) { return at_most(least, a); }
  WILKS_INLINE static double across_lanes(Vec least) { return reduce_min(least); }
};

struct Max {
  static constexpr double kNeutral = -kInf;
  WILKS_INLINE static Vec take(Vec most, Vec a) { return at_least(most, a); }
  WILKS_INLINE static double across_lanes(Vec most) { return reduce_max(most); }
};

template <class Rule, class... Columns>
WILKS_INLINE double reduce_rows(std::ptrdiff_t n, Columns... columns) {
  constexpr int kChains = 4;  // enough to hide the latency of a step
  Vec totals[kChains] = {Rule::kNeutral, Rule::kNeutral, Rule::kNeutral, Rule::kNeutral};
  std::ptrdiff_t row = 0;
  for (; row + kChains * kLanes <= n; row += kChains * kLanes) {
#pragma GCC unroll 4
    for (int k = 0; k < kChains; ++k) totals[k] = Rule::take(totals[k], load(columns + row + k * kLanes)...);
  }
  for (; row + kLanes <= n; row += kLanes) totals[0] = Rule::take(totals[0], load(columns + row)...);
  if (row < n) {
    totals[1] =
        Rule::take(totals[1], load_partial(columns + row, static_cast<int>(n - row), Rule::kNeutral)...);
  }
  return Rule::across_lanes(Rule::take(Rule::take(totals[0], totals[1]), Rule::take(totals[2], totals[3])));
}

template <class Rule>
double reduce(const double* a, const double*, const double*, int n) {
  return reduce_rows<Rule>(n, a);
}

double dot(const double* a, const double* b, const double*, int n) { return reduce_rows<Sum>(n, a, b); }
double dot3(const double* a, const double* b, const double* c, int n) { return reduce_rows<Sum>(n, a, b, c); }

constexpr ReduceKernel kReductions[] = {
    {"sum", reduce<Sum>}, {"dot", dot}, {"dot3", dot3}, {"min", reduce<Min>}, {"max", reduce<Max>},
};

}  // namespace

std::span<const ReduceKernel> reductions() { return kReductions; }

}  // namespace wilks::kernels::WILKS_ISA
