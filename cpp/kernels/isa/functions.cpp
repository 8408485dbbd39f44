// Maps of transcendental functions.
#include "kernels/isa/elementary.hpp"
#include "kernels/isa/groups.hpp"
#include "kernels/isa/map_loop.hpp"
#include "kernels/isa/normal.hpp"
#include "kernels/isa/trigonometric.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

WILKS_INLINE Vec log_power(Vec a, Vec b) { return b * log(abs(a)); }

WILKS_INLINE Vec power_of_log(Vec a, Vec b, Vec logarithm) {
  const Mask one = (b == 0.0) | (a == 1.0) | ((a == -1.0) & (abs(b) == kInf));
  Vec result = exp(logarithm);
  if (any(a <= 0.0)) {
    const Mask whole = floor(b) == b;
    const Mask odd = whole & (2.0 * floor(0.5 * b) != b);
    result = select(odd, with_sign_of(a, result), result);
    result = select((a < 0.0) & (a > -kInf) & ~whole, kNaN, result);
  }
  return select(one, 1.0, result);
}

// Equal infinities have no difference.
WILKS_INLINE Vec decay_of_gap(Vec a, Vec b) { return decay(select(a == b, 0.0, a - b)); }

WILKS_INLINE Vec logaddexp_of_decay(Vec a, Vec b, Vec small) {
  return select(a > b, a, b) + softplus_of_decay(Vec(0.0), small);
}

// Picks the function of a vector among overloads.
template <Vec (*Function)(Vec)>
constexpr MapKernel unary_kernel(const char* name) {
  return map_kernel<Function>(name);
}

constexpr MapKernel kMaps[] = {
    unary_kernel<exp>("exp"),
    unary_kernel<expm1>("expm1"),
    unary_kernel<log>("log"),
    two_pass_kernel<log1p_parts, log1p_of_parts>("log1p"),
    two_pass_kernel<log1p_parts, log1pmx_of_parts>("log1pmx"),
    unary_kernel<log1mexp>("log1mexp"),
    two_pass_kernel<decay, softplus_of_decay>("softplus"),
    two_pass_kernel<decay_of_gap, logaddexp_of_decay>("logaddexp"),
    unary_kernel<expit>("expit"),
    unary_kernel<sin>("sin"),
    unary_kernel<cos>("cos"),
    unary_kernel<tan>("tan"),
    unary_kernel<arctan>("arctan"),
    unary_kernel<arcsin>("arcsin"),
    unary_kernel<sinh>("sinh"),
    unary_kernel<cosh>("cosh"),
    unary_kernel<tanh>("tanh"),
    unary_kernel<arcsinh>("arcsinh"),
    unary_kernel<erf>("erf"),
    unary_kernel<ndtr>("ndtr"),
    unary_kernel<ndtri>("ndtri"),
    two_pass_kernel<log_power, power_of_log>("power"),
    map_kernel<arctan2>("arctan2"),
    map_kernel<deviance>("deviance"),
};

}  // namespace

std::span<const MapKernel> function_maps() { return kMaps; }

}  // namespace wilks::kernels::WILKS_ISA
