// The terms of the incomplete functions that depend on the shapes alone.
#include "kernels/isa/tail.hpp"

#include "kernels/isa/gamma.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

[[gnu::noinline]] std::array<Vec, 5> gammaln_derivatives(Vec x) { return unreflected_gammaln<4>(x); }

}  // namespace

std::array<Vec, 4> log_peak_density(Vec a) {
  const auto error = stirling_error<3>(a);
  const Vec u = 1.0 / a;
  return {fma(0.5, log(a), -kHalfLog2Pi) - error[0], fma(0.5, u, -error[1]), fnma(0.5 * u, u, -error[2]),
          fma(u * u, u, -error[3])};
}

GammalnStep gammaln_step(Vec z, Vec step) {
  const auto start = gammaln_derivatives(z), end = gammaln_derivatives(z + step);
  // A short step would cancel, so it integrates the next derivative.
  const Mask is_short = step < 0.125 * z;
  std::array<Vec, 4> mean{};
  if (any(is_short)) {
    for (const auto& node : kGaussLegendre<5>.nodes) {
      const auto inside = gammaln_derivatives(fma(step, node.position, z));
      for (int k = 0; k < 4; ++k) mean[k] = fma(node.weight, inside[k + 1], mean[k]);
    }
  }
  GammalnStep result;
  for (int k = 0; k < 4; ++k) {
    result.end[k] = end[k];
    result.change[k] = select(is_short, step * mean[k], end[k] - start[k]);
  }
  return result;
}

}  // namespace wilks::kernels::WILKS_ISA
