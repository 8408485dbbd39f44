// log I_x(a, b) as a jet in a, b and t = logit(x). With y = 1 - x, the density of t is x^a y^b / B(a, b).
#include "kernels/isa/tail.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

// Changing the sign of t and swapping the shapes swaps x and y and negates the gap, all exactly.
struct BetaPoint {
  Vec small;  // exp(-|t|)
  Vec x;
  Vec y;
  Vec gap;

  BetaPoint(Vec a, Vec b, Vec t) : small(decay(t)) {
    const Vec larger = 1.0 / (1.0 + small), smaller = small * larger;
    x = select(t < 0.0, smaller, larger);
    y = select(t < 0.0, larger, smaller);
    gap = a * y - b * x;
  }
};

// log(part / whole), where the ratio may underflow.
[[gnu::noinline]] Vec log_share(Vec part, Vec whole) {
  const Vec share = part / whole;
  const Mask normal = share > 0x1p-1000;
  return all(normal) ? log(share) : select(normal, log(share), log(part) - log(whole));
}

template <int N, int D>
Taylor<2, N, D> swap_shapes(const Taylor<2, N, D>& f) {
  using M = Monomials<2>;
  Taylor<2, N, D> swapped;
  WILKS_UNROLL
  for (int k = 0; k < f.kSize; ++k) swapped.c[k] = f.c[M::index(M::second(k), M::first(k))];
  return swapped;
}

// The methods compute lower tails. An upper tail is the lower tail of the mirrored law.
template <int N>
class BetaLaw {
 public:
  static constexpr int kShapes = 2;

  BetaLaw(Method method, Side side) : method_(method), mirrored_(side == Side::kUpper) {}

  void load_shapes(const PackedRows& rows) {
    a_ = rows.argument(mirrored_ ? 1 : 0);
    b_ = rows.argument(mirrored_ ? 0 : 1);
    method_ == Method::kSeries ? prepare_series() : prepare_density();
  }

  std::pair<Tail<2, N>, Gap<2, N>> at(Vec t) const {
    const auto [tail, gap] = lower_tail(mirrored_ ? -t : t);
    if (!mirrored_) return {tail, gap};
    return {{swap_shapes(tail.log_probability), -swap_shapes(tail.slope), -swap_shapes(tail.bend),
             tail.bend_rate},
            {-swap_shapes(gap.value), gap.rate}};
  }

 private:
  static Linear<2, N> line(Vec value, Vec by_a, Vec by_b) { return linear<2, N>(value, by_a, by_b); }
  Linear<2, N> first() const { return line(a_, 1.0, 0.0); }
  Linear<2, N> second() const { return line(b_, 0.0, 1.0); }
  Linear<2, N> total() const { return line(a_ + b_, 1.0, 1.0); }

  // -log(a B(a, b)), whose value and derivatives in b alone vanish with a.
  void prepare_series() {
    const auto [end, change] = gammaln_step(b_, a_);
    constant_ = compose(end, total());
    const auto along_b = compose(change, second());
    WILKS_UNROLL
    for (int j = 0; j <= N; ++j)
      constant_.c[Monomials<2>::index(0, j)] = along_b.c[Monomials<2>::index(0, j)];
    constant_ = constant_ - compose(log_factorial(a_), first());
  }

  void prepare_density() {
    const Vec n = a_ + b_, p = a_ / n, q = b_ / n;
    log_p_ = log_share(a_, n);
    log_q_ = log_share(b_, n);
    constant_ = compose(log_peak_density(a_), first()) + compose(log_peak_density(b_), second()) -
                compose(log_peak_density(n), total());
    // The misfits' higher terms, which are those of n log(n) - a log(a) - b log(b).
    const Vec u = 1.0 / a_, v = 1.0 / b_, w = 1.0 / n;
    constant_.add(2, 0, -0.5 * q * u);
    constant_.add(1, 1, w);
    constant_.add(0, 2, -0.5 * p * v);
    constant_.add(3, 0, q * u * (u + w) * (1.0 / 6));
    constant_.add(2, 1, -0.5 * w * w);
    constant_.add(1, 2, -0.5 * w * w);
    constant_.add(0, 3, p * v * (v + w) * (1.0 / 6));
  }

  std::pair<Tail<2, N>, Gap<2, N>> lower_tail(Vec t) const {
    const BetaPoint point(a_, b_, t);
    const Gap<2, N> gap{line(point.gap, point.y, -point.x), -(a_ + b_) * point.x * point.y};
    const Vec log_larger = -log1p(point.small);
    const Vec log_x = at_most(t, 0.0) + log_larger, log_y = at_most(-t, 0.0) + log_larger;
    if (method_ == Method::kSeries) return {series(point.x, log_x, log_y, gap.rate), gap};

    const Misfit of_a = misfit(a_, point.gap, log_x - log_p_), of_b = misfit(b_, -point.gap, log_y - log_q_);
    const auto misfits = line(of_a.log_likelihood + of_b.log_likelihood, of_a.log_ratio, of_b.log_ratio);
    Tail<2, N> tail = method_ == Method::kFraction
                          ? gauss_fraction<2, N>(first(), second() * point.x, gap.value, point.x, point.y)
                          : quadrature(point, gap);
    tail.log_probability = constant_ + misfits - log(tail.slope);
    return {tail, gap};
  }

  // Integrates the binomial series of y^(b - 1).
  Tail<2, N> series(Vec x, Vec log_x, Vec log_y, Vec gap_rate) const {
    return series_tail<2, N>(first(), constant_ + first() * log_x, second() * log_y, total() * x, gap_rate,
                             [&](double k) { return (-second() + k) * (x * (1 / k)); });
  }

  // Integrates over x (1 - y u), whose complement is y (1 + x u).
  Tail<2, N> quadrature(const BetaPoint& point, const Gap<2, N>& gap) const {
    const Vec x = point.x, y = point.y;
    const auto integral = integrate_bell(sqrt(1.0 / a_ + 1.0 / b_), x - y, [&](Vec u) {
      const Vec of_x = log1pmx(-y * u), of_y = log1pmx(x * u);
      const Vec exponent = fma(a_ - 1.0, of_x, fnma(point.gap + (x - y), u, (b_ - 1.0) * of_y));
      return line(exponent, fnma(y, u, of_x), fma(x, u, of_y));
    });
    return tail_from_slope<2, N>({}, reciprocal(integral), gap);
  }

  Method method_;
  bool mirrored_;
  Vec a_;
  Vec b_;
  Vec log_p_;              // of a / (a + b)
  Vec log_q_;              // of b / (a + b)
  Taylor<2, N> constant_;  // the part of the log-density, or of the series' leading term, that is free of t
};

struct IncompleteBeta {
  static constexpr int kArity = 3, kVars = 2, kRegimes = 6;

  Mask valid(const std::array<Vec, 3>& x) const { return (x[0] > 0.0) & (x[1] > 0.0) & (x[0] + x[1] < kInf); }
  Vec limit(Vec t) const { return select(t > 0.0, 0.0, -kInf); }

  Vec regime(const std::array<Vec, 3>& arguments) const {
    const auto [a, b, t] = arguments;
    const BetaPoint point(a, b, t);
    const Mask upper = point.gap < kSideOffset * (point.x - point.y);
    return tail_regime(upper, select(upper, b, a) < 1.0, at_most(a, b), point.gap, a * (b / (a + b)));
  }

  template <int Order>
  void evaluate(const JetCall& call, int regime, const RowList& rows) const {
    evaluate_tails<BetaLaw<Order>>(call, regime, rows, Side::kLower);
  }
};

}  // namespace

void log_beta_lower_jet(double* const* out, const double* const* args, unsigned scalars, int order, int n) {
  run_by_regime(IncompleteBeta{}, {out, args, scalars, order, n});
}

}  // namespace wilks::kernels::WILKS_ISA
