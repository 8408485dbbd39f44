// What the incomplete gamma and beta functions share.
//
// Both integrate a log-concave density f over t. A method gives the tail F on the side of t away from the
// mode, as a Taylor polynomial in the shapes. The other tail follows from it, and so do the derivatives in t:
// with the gap g = (log f)' and the slope h = (log F)' = +-f / F, h' = h (g - h).
#pragma once

#include "kernels/isa/gauss_legendre.hpp"
#include "kernels/isa/regimes.hpp"

namespace wilks::kernels::WILKS_ISA {

enum class Side { kLower, kUpper };

enum class Method {
  kSeries,      // a shape below 1 on this side, where F can be within that shape of 1
  kFraction,    // the usual case
  kQuadrature,  // near the mode at large shapes, where a fraction takes about 10 shape^(1/3) steps
};

// The sides meet this many counts past the mode, which keeps the fractions away from their slow ends.
inline constexpr double kSideOffset = 1.5;
// Quadrature is for shapes from this size, within this many standard deviations of the mode.
inline constexpr double kLargeShape = 100;
inline constexpr double kCentreWidth = 3;

// Twice the method, plus the side.
WILKS_INLINE Vec tail_regime(Mask upper, Mask series, Vec least_shape, Vec gap, Vec variance) {
  const Mask centre = (least_shape >= kLargeShape) & (gap * gap < kCentreWidth * kCentreWidth * variance);
  return select(series, 0.0, select(centre, 4.0, 2.0)) + select(upper, 1.0, 0.0);
}

// Far out, g - h and its derivative cancel completely, so each method supplies them in its own way.
template <int V, int N>
struct Tail {
  Taylor<V, N> log_probability;
  Taylor<V, N> slope;
  Taylor<V, N> bend;  // g - h
  Vec bend_rate;      // its derivative in t
};

template <int V, int N>
struct Gap {
  Linear<V, N> value;
  Vec rate;  // its derivative in t
};

template <int V, int N>
WILKS_INLINE Tail<V, N> tail_from_slope(const Taylor<V, N>& log_probability, const Taylor<V, N>& slope,
                                        const Gap<V, N>& gap) {
  const auto bend = -slope + gap.value;
  return {log_probability, slope, bend, fnma(slope.c[0], bend.c[0], gap.rate)};
}

// The derivatives of log(1 - exp(x)) are polynomials in the odds.
template <int V, int N>
WILKS_INLINE Tail<V, N> complement(const Tail<V, N>& tail, const Gap<V, N>& gap) {
  const ExpParts parts = exp_parts(tail.log_probability.c[0]);
  const Vec probability = exp(parts), rest = -expm1(parts);
  const Vec odds = probability / rest;
  const Vec second = -odds * (1.0 + odds);
  const Vec third = second * fma(2.0, odds, 1.0);
  const Vec fourth = second * fnma(6.0, second, 1.0);
  // Once the tail has underflowed, powers of its derivatives may overflow.
  const auto steps = select(odds == 0.0, Taylor<V, N>{}, tail.log_probability);
  return tail_from_slope(compose({log_given_excess(rest, -probability), -odds, second, third}, steps),
                         compose({-odds, second, third, fourth}, steps) * tail.slope, gap);
}

// For a shape a whose fitted count is m = a - gap: log(m / a), and a log(m / a) + a - m.
struct Misfit {
  Vec log_ratio;
  Vec log_likelihood;
};

// The caller's difference of logarithms serves far from a, where m may have underflowed.
WILKS_INLINE Misfit misfit(Vec a, Vec gap, Vec far_log_ratio) {
  const Vec excess = -gap / a;
  const Vec shortfall = log1pmx(excess);
  const Mask near = abs(excess) < 0.5;
  return {select(near, shortfall + excess, far_log_ratio),
          select(near, a * shortfall, fma(a, far_log_ratio, gap))};
}

// a log(a) - a - gammaln(a), and its derivatives.
std::array<Vec, 4> log_peak_density(Vec a);

// gammaln(z + step) and gammaln(z + step) - gammaln(z), each with its derivatives in z. The difference keeps
// its relative accuracy for the smallest steps.
struct GammalnStep {
  std::array<Vec, 4> end;
  std::array<Vec, 4> change;
};
GammalnStep gammaln_step(Vec z, Vec step);

// gammaln(1 + a), accurate relative to a small a.
WILKS_INLINE std::array<Vec, 4> log_factorial(Vec a) {
  GammalnStep step = gammaln_step(1.0, a);
  step.end[0] = step.change[0];
  return step.end;
}

// The lower tail F = exp(log_leading) (1 + a sum), where the sum is of c_k / (a + k) over k >= 1, with c_0 =
// 1 and c_k = c_(k-1) factor(k). The density is a exp(log_leading + log_decay), and `count` is a - g.
template <int V, int N, class Factor>
WILKS_INLINE Tail<V, N> series_tail(const Linear<V, N>& a, const Taylor<V, N>& log_leading,
                                    const Linear<V, N>& log_decay, const Linear<V, N>& count, Vec gap_rate,
                                    Factor factor) {
  Taylor<V, N> power{};
  power.c[0] = 1.0;
  const auto term = [&](double k) {
    power = power * factor(k);
    return power * reciprocal(a + k);
  };
  const auto log_sum = log1p(sum_series(term(1.0), term) * a);
  const auto exponent = -log_sum + log_decay;
  const ExpParts parts = exp_parts(exponent.c[0]);
  const Vec ratio = exp(parts);
  auto ratios = compose({ratio, ratio, ratio, ratio}, exponent);
  const auto slope = ratios * a;
  ratios.c[0] = expm1(parts);
  const auto bend = -(ratios * a + count);
  return {log_leading + log_sum, slope, bend, fnma(slope.c[0], bend.c[0], gap_rate)};
}

// The slope and bend of the beta's lower tail. The gamma's is its limit at x = 0 and y = 1, with bx held
// fixed. This is Gauss's fraction, two steps at a time, in terms of the gap so that nothing cancels near x =
// 1:
//   h = a (g + 1) / (a + 1) + p_1 / (q_1 + p_2 / (q_2 + ...)), with
//   e_m = m (b - m) x / (a + 2 m - 1),
//   p_m = e_m (a + b + m - 1) x (a + m - 1) / (a + 2 m - 1),
//   q_m = e_m + m + (g + 1 + m (1 + y)) (a + m) / (a + 2 m + 1).
// It stays out of line, where the compiler keeps more of its loop in registers.
template <int V, int N>
[[gnu::noinline, gnu::flatten]] Tail<V, N> gauss_fraction(const Linear<V, N>& a, const Linear<V, N>& bx,
                                                          const Linear<V, N>& gap, Vec x, Vec y) {
  const auto count = a * x + bx;
  const auto shared = [&](double m, const Taylor<V, N>& below) { return below * ((bx + -m * x) * m); };
  const auto denominator = [&](double m, const Taylor<V, N>& e, const Taylor<V, N>& above) {
    return (above * -(m + 1) + 1.0) * (gap + fma(m, y, m + 1)) + e + m;
  };
  const auto over_a1 = reciprocal(a + 1.0), over_a3 = reciprocal(a + 3.0);
  auto below = over_a3;
  const auto remainder = continued_fraction([&](double k) {
    const double m = k + 1;
    const auto above = reciprocal(a + (2 * m + 1));
    const auto e = shared(m, below);
    const auto numerator = (below * -m + 1.0) * (count + k * x) * e;
    below = above;
    return Fraction{numerator, denominator(m, e, above)};
  });

  // The first step, rearranged as h - g = c (1 + v).
  const auto e = shared(1, over_a1);
  const auto c = over_a1 * count;
  const auto v = e * reciprocal(denominator(1, e, over_a3) + remainder) * a;
  const auto excess = c * (v + 1.0);

  // Its derivative in t is (a + b) x y - h (h - g), whose large terms are cancelled on paper.
  const Vec a0 = a.c[0], g = gap.c[0], c0 = c.c[0], v0 = v.c[0];
  const Vec rest = 1.0 + remainder.c[0] + e.c[0] +
                   ((a0 + 1.0) * (2.0 + y) + g * ((1.0 - a0) * over_a1.c[0])) * over_a3.c[0];
  const Vec rate = c0 * ((g + 1.0) * over_a1.c[0] + v0 * (rest + rest / a0 - c0 * (2.0 + v0)));
  return {{}, excess + gap, -excess, -rate};
}

// The integral over u > 0 of a falling bell, whose logarithm is about -(u / scale)^2 (1 / 2 - skew u / 3) or
// less. The rule ends where that reaches -9^2 / 2.
template <class LogIntegrand>
WILKS_INLINE auto integrate_bell(Vec scale, Vec skew, LogIntegrand log_integrand) {
  const Vec reach = 9.0 * scale;
  const Vec length = reach * fma(reach, fma(reach, 1.0 / 36, skew * (1.0 / 3)), 1.0);
  decltype(exp(log_integrand(length))) sum{};
  for (const auto& node : kGaussLegendre<24>.nodes) {
    sum = sum + exp(log_integrand(length * node.position)) * node.weight;
  }
  return sum * length;
}

// Writes one side's tail for the rows of a regime. A Law is built from a method and the side that it
// computes. After load_shapes(rows), at(t) gives that side's tail and the gap.
template <class Law>
[[gnu::flatten]] void evaluate_tails(const JetCall& call, int regime, const RowList& list, Side wanted) {
  const auto side = static_cast<Side>(regime % 2);
  const bool shapes_vary = (~call.scalars & ((1u << Law::kShapes) - 1)) != 0;
  Law law(static_cast<Method>(regime / 2), side);
  for (int start = 0; start < list.size(); start += kLanes) {
    const PackedRows rows(call, list, start);
    if (start == 0 || shapes_vary) law.load_shapes(rows);
    auto [tail, gap] = law.at(rows.argument(Law::kShapes));
    if (side != wanted) tail = complement(tail, gap);
    rows.write(tail.log_probability);
    if (call.order >= 1) rows.write(tail.slope, 1);
    if (call.order >= 2) rows.write(tail.slope * tail.bend, 2);
    if (call.order >= 3) {
      const Vec h = tail.slope.c[0], r = tail.bend.c[0];
      rows.write(Taylor<Law::kShapes, 0>{fma(h * r, r, h * tail.bend_rate)}, 3);
    }
  }
}

}  // namespace wilks::kernels::WILKS_ISA
