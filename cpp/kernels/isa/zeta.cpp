// The logarithm of the Hurwitz zeta function as a jet in s > 1 and q >= 1.
#include "kernels/isa/regimes.hpp"

namespace wilks::kernels::WILKS_ISA {
namespace {

// Terms before this one are summed, and the rest is Euler-Maclaurin's. One rule serves all arguments: where s
// is too large for the expansion, the rest no longer counts.
constexpr int kDirectTerms = 11;

// B_2j / (2 j)! for j = 1, 2, ...
constexpr double kBernoulli[] = {1.0 / 12,
                                 -1.0 / 720,
                                 1.0 / 30240,
                                 -1.0 / 1209600,
                                 1.0 / 47900160,
                                 -691.0 / 1307674368000,
                                 1.0 / 74724249600,
                                 -3617.0 / 10670622842880000,
                                 43867.0 / 5109094217170944000.0};

// `unit` times the sum of (1 + k / q)^-s over k >= 0, for a q that is large enough.
template <int N>
Taylor<2, N> euler_maclaurin(const Linear<2, N>& s, const Linear<2, N>& q, Vec unit) {
  const auto over_q = reciprocal(q);
  auto sum = reciprocal(s + -1.0) * (q * unit) + 0.5 * unit;
  auto power = over_q * (s * unit);
  double k = 1;
  for (const double coefficient : kBernoulli) {
    sum = sum + power * coefficient;
    power = power * (over_q * (s + k)) * (over_q * (s + (k + 1)));
    k += 2;
  }
  return sum;
}

// The first term is factored out, which keeps a logarithm near 0 accurate.
template <int N>
[[gnu::flatten]] Taylor<2, N> log_zeta(Vec exponent, Vec offset) {
  const auto s = linear<2, N>(exponent, 1.0, 0.0), q = linear<2, N>(offset, 0.0, 1.0);
  const auto over_q = reciprocal(q);
  const Mask huge = offset > 0x1p700;  // q / (s - 1) and its derivatives could overflow
  const Vec unit = select(huge, 0x1p-300, 1.0);
  const Taylor<2, N> zero{};
  auto sum = zero;
  for (int k = 1; k <= kDirectTerms; ++k) {
    const auto power = exp(log1p(over_q * k) * -s);
    const auto term = k < kDirectTerms ? power * unit : power * euler_maclaurin<N>(s, q + k, unit);
    sum = sum + select(power.c[0] == 0.0, zero, term);  // the factors of a vanished term may have overflowed
  }
  auto log_sum = log(sum + unit);
  log_sum.c[0] = select(huge, log_sum.c[0] + 300 * kLog2, log1p(sum.c[0]));
  return log_sum - log(q) * s;
}

struct Zeta {
  static constexpr int kArity = 2, kVars = 2, kRegimes = 1;

  Mask valid(const std::array<Vec, 2>& x) const { return (x[0] > 1.0) & (x[0] < kInf) & (x[1] >= 1.0); }
  Vec limit(Vec) const { return -kInf; }
  Vec regime(const std::array<Vec, 2>&) const { return 0.0; }

  template <int Order>
  void evaluate(const JetCall& call, int, const RowList& list) const {
    for (int start = 0; start < list.size(); start += kLanes) {
      const PackedRows rows(call, list, start);
      rows.write(log_zeta<Order>(rows.argument(0), rows.argument(1)));
    }
  }
};

}  // namespace

void log_zeta_jet(double* const* out, const double* const* args, unsigned scalars, int order, int n) {
  run_by_regime(Zeta{}, {out, args, scalars, order, n});
}

}  // namespace wilks::kernels::WILKS_ISA
