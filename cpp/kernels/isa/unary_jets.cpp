// Jets of one argument.
#include "kernels/isa/bessel.hpp"
#include "kernels/isa/gamma.hpp"
#include "kernels/isa/normal.hpp"
#include "kernels/isa/ratios.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

template <std::size_t Count>
WILKS_INLINE void write_all(JetWriter write, const std::array<Vec, Count>& derivatives) {
#pragma GCC unroll 5
  for (int k = 0; k < static_cast<int>(Count); ++k) write(jet_output(k), derivatives[k]);
}

template <auto Derivatives>
[[gnu::flatten]] void one_pass(double* const* out, const double* const* args, unsigned scalars, int n) {
  jet_loop<1>(out, args, scalars, n,
              [](std::array<Vec, 1> x, JetWriter write) { write_all(write, Derivatives(x[0])); });
}

template <auto Start, auto Finish>
[[gnu::flatten]] void two_passes(double* const* out, const double* const* args, unsigned scalars, int n) {
  const bool single = scalars & 1;
  const auto at = [single, x = args[0]](int row) { return single ? Vec(*x) : load(x + row); };
  in_two_passes(
      single ? 1 : n, [=](int row) { return Start(at(row)); },
      [=](int row, const auto& state) { write_all(JetWriter(out, row, single), Finish(at(row), state)); });
}

}  // namespace

// Defines a jet from its loop, an expression in the constant Order. A macro, because a function template
// cannot be a template argument.
#define WILKS_UNARY_JET(name, ...)                                                               \
  void name(double* const* out, const double* const* args, unsigned scalars, int order, int n) { \
    static constexpr auto kLoops = []<int... Order>(std::integer_sequence<int, Order...>) {      \
      return std::array{&__VA_ARGS__...};                                                        \
    }(std::make_integer_sequence<int, kMaxUnaryJetOrder + 1>());                                 \
    kLoops[order](out, args, scalars, n);                                                        \
  }

WILKS_UNARY_JET(gammaln_jet, one_pass<gammaln<Order>>)
WILKS_UNARY_JET(stirling_error_jet, one_pass<stirling_error<Order>>)
WILKS_UNARY_JET(log1p_ratio_jet, one_pass<log1p_ratio<Order>>)
WILKS_UNARY_JET(expm1_ratio_jet, one_pass<expm1_ratio<Order>>)
WILKS_UNARY_JET(log_i0e_jet, one_pass<log_i0e<Order>>)
WILKS_UNARY_JET(log_ndtr_jet, two_passes<normal_point, log_ndtr_of_point<Order>>)
WILKS_UNARY_JET(log_ndtr_scaled_jet, two_passes<normal_point, log_ndtr_of_point<Order, true>>)

}  // namespace wilks::kernels::WILKS_ISA
