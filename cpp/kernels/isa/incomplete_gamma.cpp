// log P(a, x) and log Q(a, x) as jets in a and t = log(x). The density of t is x^a exp(-x) / Gamma(a).
#include "kernels/isa/tail.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

template <int N>
class GammaLaw {
 public:
  static constexpr int kShapes = 1;

  GammaLaw(Method method, Side side) : method_(method), sign_(side == Side::kLower ? 1 : -1) {}

  void load_shapes(const PackedRows& rows) {
    a_ = rows.argument(0);
    if (method_ == Method::kSeries) {
      constant_ = -compose(log_factorial(a_), shape());
      return;
    }
    log_a_ = log(a_);
    constant_ = compose(log_peak_density(a_), shape());
    // The misfit's higher terms, which are those of a - a log(a).
    const Vec u = 1.0 / a_;
    constant_.add(2, 0, -0.5 * u);
    constant_.add(3, 0, u * u * (1.0 / 6));
  }

  std::pair<Tail<1, N>, Gap<1, N>> at(Vec t) const {
    const Vec x = exp(t);
    const Gap<1, N> gap{line(a_ - x, 1.0), -x};
    if (method_ == Method::kSeries) return {series(t, x), gap};
    const auto [log_ratio, log_likelihood] = misfit(a_, gap.value.c[0], t - log_a_);
    Tail<1, N> tail = method_ == Method::kQuadrature ? quadrature(gap)
                      : sign_ < 0 ? legendre_fraction(gap.value)
                                  : gauss_fraction<1, N>(shape(), line(x, 0.0), gap.value, 0.0, 1.0);
    tail.log_probability = constant_ + line(log_likelihood, log_ratio) - log(tail.slope * sign_);
    return {tail, gap};
  }

 private:
  static Linear<1, N> line(Vec value, Vec by_shape) { return linear<1, N>(value, by_shape); }
  Linear<1, N> shape() const { return line(a_, 1.0); }

  // Integrates the power series of exp(-x).
  Tail<1, N> series(Vec t, Vec x) const {
    return series_tail<1, N>(shape(), constant_ + shape() * t, line(-x, 0.0), line(x, 0.0), -x,
                             [x](double k) { return x * (-1 / k); });
  }

  // h = g - 1 - w_1, with remainders w_k = k (a - k) / (2 k + 1 - g + w_(k+1)). The first two of these give
  // the derivatives in t.
  Tail<1, N> legendre_fraction(const Linear<1, N>& gap) const {
    const auto term = [&](double k) { return Fraction{line(k * (a_ - k), k), -gap + (2 * k + 1)}; };
    const auto second = continued_fraction([&](double k) { return term(k + 1); });
    const auto first = reciprocal(second + term(1).denominator) * term(1).numerator;
    const auto bend = first + 1.0;
    return {{}, -bend + gap, bend, -first.c[0] * (1.0 + second.c[0] - first.c[0])};
  }

  // Integrates over x (1 + v), with v of the side's sign.
  Tail<1, N> quadrature(const Gap<1, N>& gap) const {
    const auto integral = integrate_bell(1.0 / sqrt(a_), -sign_, [&](Vec u) {
      const Vec v = -sign_ * u;
      const Vec shortfall = log1pmx(v);
      return line(fma(a_ - 1.0, shortfall, (gap.value.c[0] - 1.0) * v), shortfall + v);
    });
    return tail_from_slope<1, N>({}, reciprocal(integral) * sign_, gap);
  }

  Method method_;
  double sign_;  // of the slope
  Vec a_;
  Vec log_a_;
  Taylor<1, N> constant_;  // the part of the log-density, or of the series' leading term, that is free of t
};

struct IncompleteGamma {
  static constexpr int kArity = 2, kVars = 1, kRegimes = 6;
  Side side;

  Mask valid(const std::array<Vec, 2>& x) const { return (x[0] > 0.0) & (x[0] < kInf); }
  Vec limit(Vec t) const { return select(side == Side::kLower ? t > 0.0 : t < 0.0, 0.0, -kInf); }

  Vec regime(const std::array<Vec, 2>& arguments) const {
    const Vec a = arguments[0], x = exp(arguments[1]), gap = a - x;
    const Mask upper = gap < -kSideOffset;
    return select(x == kInf, kRegimes, tail_regime(upper, ~upper & (a < 1.0), a, gap, a));
  }

  template <int Order>
  void evaluate(const JetCall& call, int regime, const RowList& rows) const {
    evaluate_tails<GammaLaw<Order>>(call, regime, rows, side);
  }
};

}  // namespace

void log_gamma_lower_jet(double* const* out, const double* const* args, unsigned scalars, int order, int n) {
  run_by_regime(IncompleteGamma{Side::kLower}, {out, args, scalars, order, n});
}

void log_gamma_upper_jet(double* const* out, const double* const* args, unsigned scalars, int order, int n) {
  run_by_regime(IncompleteGamma{Side::kUpper}, {out, args, scalars, order, n});
}

}  // namespace wilks::kernels::WILKS_ISA
