// The logarithm of the Bessel function I0, with its derivatives. Their recurrence cancels at both ends of the
// range, so each piece has a polynomial that is accurate enough to be differentiated four times.
#pragma once

#include <iterator>

#include "kernels/isa/elementary.hpp"

namespace wilks::kernels::WILKS_ISA {

// The terms of derivative K of the sum of Series[n] x^(Step n), from the first that does not vanish.
template <const auto& Series, int Step, int K>
struct DerivedSeries {
  static constexpr int kFirst = Step > 0 ? (K + Step - 1) / Step : 0;
  double terms[std::size(Series) - kFirst];

  constexpr DerivedSeries() : terms() {
    for (int n = kFirst; n < std::ssize(Series); ++n) {
      double factor = 1;
      for (int k = 0; k < K; ++k) factor *= Step * n - k;
      terms[n - kFirst] = factor * Series[n];
    }
  }
};

// That derivative without its leading power of x, as a polynomial in x^Step.
template <const auto& Series, int Step, int K>
WILKS_INLINE Vec derived_polynomial(Vec power) {
  static constexpr DerivedSeries<Series, Step, K> kDerived;
  return polynomial(power, kDerived.terms);
}

template <int K>
WILKS_INLINE Vec log_i0e_near_zero(Vec x) {
  const Vec even = derived_polynomial<coefficients::kLogI0Series, 2, K>(x * x);
  if constexpr (K == 0) return even - x;
  if constexpr (K == 1) return fma(even, x, -1.0);
  return K == 3 ? even * x : even;
}

template <int K>
WILKS_INLINE Vec log_i0e_asymptotic(Vec x) {
  const Vec u = 1.0 / x;
  const Vec series = derived_polynomial<coefficients::kLogI0eAsymptotic, -1, K>(u);
  if constexpr (K == 0) return fnma(0.5, log(x), series - kHalfLog2Pi);
  constexpr double kOfHalfLog[] = {0, -0.5, 0.5, -1, 3};
  Vec result = series + kOfHalfLog[K];
  for (int k = 0; k < K; ++k) result *= u;
  return result;
}

template <int K>
[[gnu::noinline]] Vec log_i0e_derivative(Vec x) {
  using namespace coefficients;
  Vec result = kNaN;
  const auto piece = [&](double low, double high, auto formula) {
    const Mask inside = (x >= low) & (x <= high);
    if (any(inside)) result = select(inside, formula(x - 0.5 * (low + high)), result);
  };
  piece(0, 1, [&](Vec) { return log_i0e_near_zero<K>(x); });
  piece(1, 3, [](Vec y) { return derived_polynomial<kLogI0eFrom1, 1, K>(y); });
  piece(3, 7, [](Vec y) { return derived_polynomial<kLogI0eFrom3, 1, K>(y); });
  piece(7, 14, [](Vec y) { return derived_polynomial<kLogI0eFrom7, 1, K>(y); });
  piece(14, 28, [](Vec y) { return derived_polynomial<kLogI0eFrom14, 1, K>(y); });
  piece(28, kInf, [&](Vec) { return log_i0e_asymptotic<K>(x); });
  return result;
}

// log I0(x) - x for x >= 0.
template <int Order>
WILKS_INLINE std::array<Vec, Order + 1> log_i0e(Vec x) {
  return [x]<int... K>(std::integer_sequence<int, K...>) {
    return std::array{log_i0e_derivative<K>(x)...};
  }(std::make_integer_sequence<int, Order + 1>());
}

}  // namespace wilks::kernels::WILKS_ISA
