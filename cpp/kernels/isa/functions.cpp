// Maps of transcendental functions.
#include "kernels/isa/elementary.hpp"
#include "kernels/isa/groups.hpp"
#include "kernels/isa/map_loop.hpp"
#include "kernels/isa/normal.hpp"
#include "kernels/isa/trigonometric.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

WILKS_INLINE Vec power(Vec a, Vec b) {
  const Mask one = (b == 0.0) | (a == 1.0) | ((a == -1.0) & (abs(b) == kInf));
  Vec result = exp(b * log(abs(a)));
  if (any(a <= 0.0)) {
    const Mask whole = floor(b) == b;
    const Mask odd = whole & (2.0 * floor(0.5 * b) != b);
    result = select(odd, with_sign_of(a, result), result);
    result = select((a < 0.0) & (a > -kInf) & ~whole, kNaN, result);
  }
  return select(one, 1.0, result);
}

// Picks the function of a vector among overloads.
template <Vec (*Function)(Vec)>
constexpr MapKernel unary_kernel(const char* name) {
  return map_kernel<Function>(name);
}

constexpr MapKernel kMaps[] = {
    unary_kernel<exp>("exp"),           unary_kernel<expm1>("expm1"),     unary_kernel<log>("log"),
    unary_kernel<log1p>("log1p"),       unary_kernel<log1pmx>("log1pmx"), unary_kernel<log1mexp>("log1mexp"),
    unary_kernel<softplus>("softplus"), unary_kernel<expit>("expit"),     unary_kernel<sin>("sin"),
    unary_kernel<cos>("cos"),           unary_kernel<tan>("tan"),         unary_kernel<arctan>("arctan"),
    unary_kernel<arcsin>("arcsin"),     unary_kernel<sinh>("sinh"),       unary_kernel<cosh>("cosh"),
    unary_kernel<tanh>("tanh"),         unary_kernel<arcsinh>("arcsinh"), unary_kernel<erf>("erf"),
    unary_kernel<ndtr>("ndtr"),         unary_kernel<ndtri>("ndtri"),     map_kernel<power>("power"),
    map_kernel<arctan2>("arctan2"),     map_kernel<deviance>("deviance"),
};

}  // namespace

std::span<const MapKernel> function_maps() { return kMaps; }

}  // namespace wilks::kernels::WILKS_ISA
