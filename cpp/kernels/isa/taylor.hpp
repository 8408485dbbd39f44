// Arithmetic on truncated Taylor polynomials in one or two variables, a polynomial to a lane.
#pragma once

#include <algorithm>

#include "kernels/isa/elementary.hpp"

// Unrolled loops over coefficients leave only constant indices, so a polynomial can live in registers.
#define WILKS_UNROLL _Pragma("GCC unroll 10")

namespace wilks::kernels::WILKS_ISA {

// Monomials u^i v^j are numbered by total degree and then by j, so a lower degree is a prefix.
template <int Vars>
struct Monomials {
  static_assert(Vars == 1 || Vars == 2);
  static constexpr int up_to(int total) { return Vars == 1 ? total + 1 : (total + 1) * (total + 2) / 2; }
  static constexpr int index(int i, int j) { return up_to(i + j - 1) + j; }
  static constexpr int degree(int k) { return Vars == 1 ? k : (k >= 1) + (k >= 3) + (k >= 6); }
  static constexpr int second(int k) { return k - up_to(degree(k) - 1); }
  static constexpr int first(int k) { return degree(k) - second(k); }
  static constexpr int product(int k, int l) { return index(first(k) + first(l), second(k) + second(l)); }
};

// Terms above `Order` are dropped. Terms above `Degree` are known to be zero, and cost nothing.
template <int Vars, int Order, int Degree = Order>
struct Taylor {
  static_assert(Degree <= Order && Order <= kMaxJetOrder);
  static constexpr int kSize = Monomials<Vars>::up_to(Degree);

  Vec c[kSize];

  // Adds to the coefficient of u^i v^j, unless that term is dropped.
  WILKS_INLINE void add(int i, int j, Vec term) {
    if (i + j <= Degree) c[Monomials<Vars>::index(i, j)] += term;
  }
};

template <int Vars, int Order>
using Linear = Taylor<Vars, Order, std::min(Order, 1)>;

// value + du u + dv v.
template <int Vars, int Order>
WILKS_INLINE Linear<Vars, Order> linear(Vec value, Vec du, Vec dv = 0.0) {
  Linear<Vars, Order> f;
  f.c[0] = value;
  if constexpr (Order > 0) f.c[1] = du;
  if constexpr (Order > 0 && Vars > 1) f.c[2] = dv;
  return f;
}

template <int V, int N, int D>
WILKS_INLINE Taylor<V, N, D> operator+(Taylor<V, N, D> f, Vec x) {
  f.c[0] += x;
  return f;
}

template <int V, int N, int D>
WILKS_INLINE Taylor<V, N, D> operator*(Taylor<V, N, D> f, Vec x) {
  WILKS_UNROLL
  for (Vec& coefficient : f.c) coefficient *= x;
  return f;
}

template <int V, int N, int D>
WILKS_INLINE Taylor<V, N, D> operator-(Taylor<V, N, D> f) {
  WILKS_UNROLL
  for (Vec& coefficient : f.c) coefficient = -coefficient;
  return f;
}

// The operand of the higher degree comes first.
template <int V, int N, int D, int E>
WILKS_INLINE Taylor<V, N, D> operator+(Taylor<V, N, D> f, const Taylor<V, N, E>& g) {
  static_assert(E <= D);
  WILKS_UNROLL
  for (int k = 0; k < g.kSize; ++k) f.c[k] += g.c[k];
  return f;
}

template <int V, int N, int D, int E>
WILKS_INLINE Taylor<V, N, D> operator-(const Taylor<V, N, D>& f, const Taylor<V, N, E>& g) {
  return f + -g;
}

template <int V, int N, int D, int E>
WILKS_INLINE auto operator*(const Taylor<V, N, D>& f, const Taylor<V, N, E>& g) {
  using M = Monomials<V>;
  Taylor<V, N, std::min(N, D + E)> h;
  WILKS_UNROLL
  for (int k = 0; k < h.kSize; ++k) h.c[k] = k < f.kSize ? f.c[k] * g.c[0] : Vec(0.0);
  WILKS_UNROLL
  for (int l = 1; l < g.kSize; ++l) {
    WILKS_UNROLL
    for (int k = 0; k < f.kSize; ++k) {
      if (M::degree(k) + M::degree(l) <= N)
        h.c[M::product(k, l)] = fma(f.c[k], g.c[l], h.c[M::product(k, l)]);
    }
  }
  return h;
}

template <int V, int N, int D>
WILKS_INLINE Taylor<V, N, D> select(Mask condition, Taylor<V, N, D> f, const Taylor<V, N, D>& g) {
  WILKS_UNROLL
  for (int k = 0; k < f.kSize; ++k) f.c[k] = select(condition, f.c[k], g.c[k]);
  return f;
}

// g(f), from the value and the derivatives of g at the value of f.
template <int V, int N, int D>
WILKS_INLINE Taylor<V, N> compose(const std::array<Vec, 4>& g, const Taylor<V, N, D>& f) {
  using M = Monomials<V>;
  Taylor<V, N> h;
  h.c[0] = g[0];
  WILKS_UNROLL
  for (int k = 1; k < h.kSize; ++k) h.c[k] = k < f.kSize ? g[1] * f.c[k] : Vec(0.0);
  // Horner's rule: the square of the step of f, times g2 / 2 + g3 / 6 times that step.
  WILKS_UNROLL
  for (int k = 1; k < f.kSize; ++k) {
    WILKS_UNROLL
    for (int l = k; l < f.kSize; ++l) {
      if (M::degree(k) + M::degree(l) > N) continue;
      const int kl = M::product(k, l);
      const Vec square = k == l ? f.c[k] * f.c[l] : 2.0 * f.c[k] * f.c[l];
      h.c[kl] = fma(square, 0.5 * g[2], h.c[kl]);
      if (M::degree(kl) == N) continue;
      WILKS_UNROLL
      for (int m = 1; m <= V; ++m) {
        h.c[M::product(kl, m)] = fma(square, g[3] * (1.0 / 6) * f.c[m], h.c[M::product(kl, m)]);
      }
    }
  }
  return h;
}

template <int V, int N, int D>
WILKS_INLINE Taylor<V, N> reciprocal(const Taylor<V, N, D>& f) {
  using M = Monomials<V>;
  Taylor<V, N> h{};
  h.c[0] = 1.0 / f.c[0];
  // Long division: each finished coefficient is taken off those of higher degree.
  WILKS_UNROLL
  for (int k = 0; k < h.kSize; ++k) {
    if (k > 0) h.c[k] *= h.c[0];
    WILKS_UNROLL
    for (int l = 1; l < f.kSize; ++l) {
      if (M::degree(k) + M::degree(l) <= N)
        h.c[M::product(k, l)] = fnma(h.c[k], f.c[l], h.c[M::product(k, l)]);
    }
  }
  return h;
}

template <int V, int N, int D>
WILKS_INLINE Taylor<V, N> exp(const Taylor<V, N, D>& f) {
  const Vec value = exp(f.c[0]);
  return compose({value, value, value, value}, f);
}

// Steps are taken relative to the value, whose own powers could overflow.
template <int V, int N, int D>
WILKS_INLINE Taylor<V, N> log(const Taylor<V, N, D>& f) {
  return compose({log(f.c[0]), 1.0, -1.0, 2.0}, f * (1.0 / f.c[0]));
}

template <int V, int N, int D>
WILKS_INLINE Taylor<V, N> log1p(const Taylor<V, N, D>& f) {
  return compose({log1p(f.c[0]), 1.0, -1.0, 2.0}, f * (1.0 / (1.0 + f.c[0])));
}

// The lanes in which some coefficient of a series still feels its latest term. The value alone would not do:
// at a whole-number shape it terminates, and the derivatives go on.
template <int V, int N>
WILKS_INLINE Mask still_changing(const Taylor<V, N>& sum, const Taylor<V, N>& term) {
  Mask changing = abs(term.c[0]) > 5e-16 * abs(sum.c[0]);
  WILKS_UNROLL
  for (int k = 1; k < sum.kSize; ++k) changing = changing | (abs(term.c[k]) > 1e-13 * abs(sum.c[k]));
  return changing;
}

// first + next(2) + next(3) + ... Each lane stops by itself, so its sum does not depend on the others.
template <int V, int N, class Next>
WILKS_INLINE Taylor<V, N> sum_series(const Taylor<V, N>& first, Next next) {
  constexpr int kMaxTerms = 1000;  // far more than any caller needs
  Taylor<V, N> sum = first;
  Mask open(true);
  for (int k = 2; k < kMaxTerms; ++k) {
    const Taylor<V, N> term = next(static_cast<double>(k));
    sum = select(open, sum + term, sum);
    if (k % 2 == 1) continue;
    open = open & still_changing(sum, term);
    if (none(open)) break;
  }
  return sum;
}

template <class Numerator, class Denominator>
struct Fraction {
  Numerator numerator;
  Denominator denominator;
};
template <class Numerator, class Denominator>
Fraction(Numerator, Denominator) -> Fraction<Numerator, Denominator>;

// p1 / (q1 + p2 / (q2 + ...)) for {pk, qk} = next(k), as the series of the steps between its convergents
// (Steed's method).
template <class Next>
WILKS_INLINE auto continued_fraction(Next next) {
  const auto first = next(1.0);
  auto ratio = reciprocal(first.denominator);  // of the last two convergents' denominators
  auto step = ratio * first.numerator;
  return sum_series(step, [&](double k) {
    const auto [numerator, denominator] = next(k);
    const auto carried = ratio * numerator;
    ratio = reciprocal(carried + denominator);
    return step = step * -(carried * ratio);
  });
}

}  // namespace wilks::kernels::WILKS_ISA
