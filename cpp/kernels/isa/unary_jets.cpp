// Jets of one argument.
#include "kernels/isa/bessel.hpp"
#include "kernels/isa/gamma.hpp"
#include "kernels/isa/normal.hpp"
#include "kernels/isa/ratios.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

// The argument and the outputs of a call, by vectors of rows.
struct Unary {
  double* const* out;
  const double* x;
  bool single;

  WILKS_INLINE Vec at(int row) const { return single ? Vec(*x) : load(x + row); }

  template <std::size_t Count>
  WILKS_INLINE void write(int row, const std::array<Vec, Count>& derivatives) const {
#pragma GCC unroll 5
    for (int k = 0; k < static_cast<int>(Count); ++k) {
      double* const to = out[jet_output(k)];
      if (to != nullptr) single ? void(*to = first_lane(derivatives[k])) : store(to + row, derivatives[k]);
    }
  }
};

template <auto Derivatives>
[[gnu::flatten]] void one_pass(Unary call, int n) {
  for (int row = 0; row < n; row += kLanes) call.write(row, Derivatives(call.at(row)));
}

template <auto Start, auto Finish>
[[gnu::flatten]] void two_passes(Unary call, int n) {
  in_two_passes(
      n, [=](int row) { return Start(call.at(row)); },
      [=](int row, const auto& state) { call.write(row, Finish(call.at(row), state)); });
}

}  // namespace

// Defines a jet from its loop, an expression in the constant Order. A macro, because a function template
// cannot be a template argument.
#define WILKS_UNARY_JET(name, ...)                                                               \
  void name(double* const* out, const double* const* args, unsigned scalars, int order, int n) { \
    static constexpr auto kLoops = []<int... Order>(std::integer_sequence<int, Order...>) {      \
      return std::array{&__VA_ARGS__...};                                                        \
    }(std::make_integer_sequence<int, kMaxUnaryJetOrder + 1>());                                 \
    kLoops[order]({out, args[0], scalars != 0}, scalars ? 1 : n);                                \
  }

WILKS_UNARY_JET(gammaln_jet, one_pass<gammaln<Order>>)
WILKS_UNARY_JET(stirling_error_jet, one_pass<stirling_error<Order>>)
WILKS_UNARY_JET(log1p_ratio_jet, one_pass<log1p_ratio<Order>>)
WILKS_UNARY_JET(expm1_ratio_jet, one_pass<expm1_ratio<Order>>)
WILKS_UNARY_JET(log_i0e_jet, one_pass<log_i0e<Order>>)
WILKS_UNARY_JET(log_ndtr_jet, two_passes<normal_point, log_ndtr_of_point<Order>>)
WILKS_UNARY_JET(log_ndtr_scaled_jet, two_passes<normal_point, log_ndtr_of_point<Order, true>>)

}  // namespace wilks::kernels::WILKS_ISA
