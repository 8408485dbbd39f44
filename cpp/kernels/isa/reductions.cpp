// Reductions. The order of operations depends on the row count alone, never on an address.
#include "kernels/isa/elementary.hpp"
#include "kernels/isa/groups.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

// The rows that remain, up to a vector of them, read without touching the memory after them.
WILKS_INLINE Vec load_partial(const double* from, int count, double filler) {
#if XSIMD_WITH_AVX512DQ
  return _mm512_mask_loadu_pd(Vec(filler), static_cast<__mmask8>(count < kLanes ? (1u << count) - 1 : ~0u),
                              from);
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

// Logarithms are summed by groups of vectors, as the logarithm of a product. Held as its excess over 1, that
// keeps the digits of small terms.
constexpr int kGroup = 8;

WILKS_INLINE Vec excess_of_product(Vec (&excesses)[kGroup]) {
#pragma GCC unroll 3
  for (int width = kGroup / 2; width > 0; width /= 2) {
#pragma GCC unroll 4
    for (int k = 0; k < width; ++k) {
      const Vec a = excesses[k], b = excesses[k + width];
      excesses[k] = fma(a, b, a + b);
    }
  }
  return excesses[0];
}

template <LogParts (*Parts)(Vec)>
WILKS_INLINE Vec log_of_product(const double* group) {
  Vec excesses[kGroup], exponent = 0.0;
#pragma GCC unroll 8
  for (int k = 0; k < kGroup; ++k) {
    const LogParts parts = Parts(load(group + k * kLanes));
    excesses[k] = parts.excess, exponent += parts.exponent;
  }
  LogParts product = log1p_parts(excess_of_product(excesses));
  product.exponent += exponent;
  return log(product);
}

struct Log {
  static constexpr double kRoot = 1;
  WILKS_INLINE static Vec of(Vec x) { return log(x); }
  WILKS_INLINE static Vec of_group(const double* group) { return log_of_product<log_parts>(group); }
};

struct Log1p {
  static constexpr double kRoot = 0;
  WILKS_INLINE static Vec of(Vec x) { return log1p(x); }

  // The rows are excesses already, and need no rescaling unless their product could cancel or overflows.
  WILKS_INLINE static Vec of_group(const double* group) {
    Vec excesses[kGroup], least = 0.0;
#pragma GCC unroll 8
    for (int k = 0; k < kGroup; ++k) least = at_most(least, excesses[k] = load(group + k * kLanes));
    const Vec excess = excess_of_product(excesses);
    return all((least >= -0.25) & (excess < kInf)) ? log1p(excess) : log_of_product<log1p_parts>(group);
  }
};

template <class Logarithm>
[[gnu::flatten]] double sum_logarithms(const double* a, const double*, const double*, int n) {
  Vec total = 0.0;
  int row = 0;
  for (; row + kGroup * kLanes <= n; row += kGroup * kLanes) total += Logarithm::of_group(a + row);
  for (; row < n; row += kLanes) total += Logarithm::of(load_partial(a + row, n - row, Logarithm::kRoot));
  return reduce_add(total);
}

template <class Logarithm>
[[gnu::flatten]] double dot_logarithms(const double* w, const double* a, const double*, int n) {
  Vec total = 0.0;
  int row = 0;
  for (; row + kLanes <= n; row += kLanes) total = fma(load(w + row), Logarithm::of(load(a + row)), total);
  if (row < n) {
    const Vec last = Logarithm::of(load_partial(a + row, n - row, Logarithm::kRoot));
    total = fma(load_partial(w + row, n - row, 0), last, total);
  }
  return reduce_add(total);
}

constexpr ReduceKernel kReductions[] = {
    {"sum", reduce<Sum>},
    {"dot", dot},
    {"dot3", dot3},
    {"min", reduce<Min>},
    {"max", reduce<Max>},
    {"log_sum", sum_logarithms<Log>},
    {"log_dot", dot_logarithms<Log>},
    {"log1p_sum", sum_logarithms<Log1p>},
    {"log1p_dot", dot_logarithms<Log1p>},
};

}  // namespace

std::span<const ReduceKernel> reductions() { return kReductions; }

}  // namespace wilks::kernels::WILKS_ISA
