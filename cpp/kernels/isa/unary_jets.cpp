// Jets of one argument.
#include "kernels/isa/bessel.hpp"
#include "kernels/isa/gamma.hpp"
#include "kernels/isa/normal.hpp"
#include "kernels/isa/ratios.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

template <auto Derivatives>
[[gnu::flatten]] void run_order(double* const* out, const double* const* args, unsigned scalars, int n) {
  jet_loop<1>(out, args, scalars, n, [](std::array<Vec, 1> x, JetWriter write) {
    const auto derivatives = Derivatives(x[0]);
#pragma GCC unroll 5
    for (int k = 0; k < static_cast<int>(derivatives.size()); ++k) write(jet_output(k), derivatives[k]);
  });
}

template <auto... ByOrder>
void run_jet(double* const* out, const double* const* args, unsigned scalars, int order, int n) {
  static_assert(sizeof...(ByOrder) == kMaxUnaryJetOrder + 1);
  static constexpr std::array kLoops = {run_order<ByOrder>...};
  kLoops[order](out, args, scalars, n);
}

}  // namespace

// A macro, because a function template cannot be a template argument.
#define WILKS_UNARY_JET(name, f)                                                                 \
  void name(double* const* out, const double* const* args, unsigned scalars, int order, int n) { \
    run_jet<f<0>, f<1>, f<2>, f<3>, f<4>>(out, args, scalars, order, n);                         \
  }

WILKS_UNARY_JET(gammaln_jet, gammaln)
WILKS_UNARY_JET(stirling_error_jet, stirling_error)
WILKS_UNARY_JET(log1p_ratio_jet, log1p_ratio)
WILKS_UNARY_JET(expm1_ratio_jet, expm1_ratio)
WILKS_UNARY_JET(log_ndtr_jet, log_ndtr)
WILKS_UNARY_JET(log_ndtr_scaled_jet, log_ndtr_scaled)
WILKS_UNARY_JET(log_i0e_jet, log_i0e)

}  // namespace wilks::kernels::WILKS_ISA
