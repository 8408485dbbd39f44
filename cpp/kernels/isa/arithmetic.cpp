// Maps of an instruction or two, which run as fast as their loads and stores.
#include "kernels/isa/groups.hpp"
#include "kernels/isa/map_loop.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

WILKS_INLINE Vec indicator(Mask condition) { return select(condition, 1.0, 0.0); }

WILKS_INLINE Vec add(Vec a, Vec b) { return a + b; }
WILKS_INLINE Vec subtract(Vec a, Vec b) { return a - b; }
WILKS_INLINE Vec multiply(Vec a, Vec b) { return a * b; }
WILKS_INLINE Vec divide(Vec a, Vec b) { return a / b; }
WILKS_INLINE Vec subtract_multiply(Vec a, Vec b, Vec c) { return (a - b) * c; }
WILKS_INLINE Vec subtract_divide(Vec a, Vec b, Vec c) { return (a - b) / c; }
WILKS_INLINE Vec multiply_multiply(Vec a, Vec b, Vec c) { return a * b * c; }
WILKS_INLINE Vec multiply_divide(Vec a, Vec b, Vec c) { return a * b / c; }
WILKS_INLINE Vec negative(Vec a) { return a ^ Vec(-0.0); }
WILKS_INLINE Vec guarded_multiply(Vec a, Vec b) { return select(a == 0.0, 0.0, a * b); }
WILKS_INLINE Vec absolute(Vec a) { return abs(a); }
WILKS_INLINE Vec sign(Vec a) { return select(a > 0.0, 1.0, select(a < 0.0, -1.0, abs(a))); }
WILKS_INLINE Vec round_down(Vec a) { return with_sign_of(a, floor(a)); }
WILKS_INLINE Vec minimum(Vec a, Vec b) { return select(isnan(b), b, at_most(a, b)); }
WILKS_INLINE Vec maximum(Vec a, Vec b) { return select(isnan(b), b, at_least(a, b)); }
WILKS_INLINE Vec less(Vec a, Vec b) { return indicator(a < b); }
WILKS_INLINE Vec less_equal(Vec a, Vec b) { return indicator(a <= b); }
WILKS_INLINE Vec equal(Vec a, Vec b) { return indicator(a == b); }
WILKS_INLINE Vec not_equal(Vec a, Vec b) { return select(a == b, 0.0, 1.0); }
WILKS_INLINE Vec where(Vec a, Vec b, Vec c) { return select(a == 0.0, c, b); }
WILKS_INLINE Vec square_root(Vec a) { return sqrt(a); }

constexpr int kUnroll = 4;

constexpr MapKernel kMaps[] = {
    map_kernel<add, kUnroll>("add"),
    map_kernel<subtract, kUnroll>("subtract"),
    map_kernel<multiply, kUnroll>("multiply"),
    map_kernel<divide>("divide"),
    map_kernel<negative, kUnroll>("negative"),
    map_kernel<fma, kUnroll>("multiply_add"),
    map_kernel<subtract_multiply, kUnroll>("subtract_multiply"),
    map_kernel<subtract_divide>("subtract_divide"),
    map_kernel<multiply_multiply, kUnroll>("multiply_multiply"),
    map_kernel<multiply_divide>("multiply_divide"),
    map_kernel<guarded_multiply, kUnroll>("guarded_multiply"),
    map_kernel<absolute, kUnroll>("abs"),
    map_kernel<sign>("sign"),
    map_kernel<round_down>("floor"),
    map_kernel<minimum, kUnroll>("minimum"),
    map_kernel<maximum, kUnroll>("maximum"),
    map_kernel<less, kUnroll>("less"),
    map_kernel<less_equal, kUnroll>("less_equal"),
    map_kernel<equal, kUnroll>("equal"),
    map_kernel<not_equal, kUnroll>("not_equal"),
    map_kernel<where, kUnroll>("where"),
    map_kernel<square_root>("sqrt"),
};

}  // namespace

std::span<const MapKernel> arithmetic_maps() { return kMaps; }

template <class Number>
static void widen_rows(double* __restrict out, const Number* __restrict in, int n) {
  std::ptrdiff_t row = 0;
  for (; row + kPadding <= n; row += kPadding) {
    for (int k = 0; k < kPadding; ++k) out[row + k] = in[row + k];  // a fixed count, which -O2 vectorises
  }
  for (; row < n; ++row) out[row] = in[row];
}

Wideners wideners() { return {widen_rows<float>, widen_rows<std::int32_t>, widen_rows<std::int64_t>}; }

}  // namespace wilks::kernels::WILKS_ISA
