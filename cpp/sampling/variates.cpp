#include "sampling/variates.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <string>

#include "engine/table.hpp"

namespace wilks::sampling {
namespace {

// Below this mean, adding up probabilities is quicker than rejection, whose constants need it anyway.
constexpr double kLeastMeanToReject = 10;

// In a form that does not cancel at a large mean.
double log_poisson(double k, double mean) {
  constexpr double kFactorials[] = {1,     1,      2,       6,        24,        120,        720,        5040,
                                    40320, 362880, 3628800, 39916800, 479001600, 6227020800, 87178291200};
  if (k < std::size(kFactorials)) return k * std::log(mean) - mean - std::log(kFactorials[int(k)]);
  const double s = 1 / (k * k), stirling = (1. / 12 - s * (1. / 360 - s * (1. / 1260 - s / 1680))) / k;
  return k * std::log1p((mean - k) / k) - (mean - k) - stirling - 0.5 * std::log(2 * std::numbers::pi * k);
}

// Hörmann's transformed rejection (1993): a proposal for a count, and whether its squeeze accepts it.
struct Hat {
  double a, b, centre, squeeze, height;

  template <class LogTarget>
  double draw(Random& random, double most, LogTarget log_target) const {
    for (;;) {
      const double u = random.uniform() - 0.5, v = random.uniform(), edge = 0.5 - std::abs(u);
      const double k = std::floor((2 * a / edge + b) * u + centre);
      if (edge >= 0.07 && v <= squeeze) return k;
      if (k >= 0 && k <= most && std::log(v * height / (a / (edge * edge) + b)) <= log_target(k)) return k;
    }
  }
};

// Inversion from 0. `ratio(k)` is the probability of k over that of k - 1.
template <class Ratio>
double count_up(Random& random, double at_zero, Ratio ratio) {
  for (;;) {  // rounding may leave a sliver of the unit interval over
    double left = random.uniform(), mass = at_zero;
    for (double k = 0; mass > 0x1p-70; mass *= ratio(++k)) {
      if ((left -= mass) <= 0) return k;
    }
  }
}

class Poisson {
 public:
  explicit Poisson(double mean) : mean_(mean) {
    if (mean < kLeastMeanToReject) {
      at_zero_ = std::exp(-mean);
      return;
    }
    const double b = 0.931 + 2.53 * std::sqrt(mean);
    hat_ = {0.02483 * b - 0.059, b, mean + 0.43, 0.9277 - 3.6224 / (b - 2), 1.1239 + 1.1328 / (b - 3.4)};
  }

  double operator()(Random& random) const {
    if (!(mean_ >= 0)) return NAN;
    if (mean_ < kLeastMeanToReject) return count_up(random, at_zero_, [&](double k) { return mean_ / k; });
    if (mean_ > 1e32) return mean_;  // its spread is lost in rounding
    return hat_.draw(random, INFINITY, [&](double k) { return log_poisson(k, mean_); });
  }

 private:
  double mean_, at_zero_ = 0;
  Hat hat_ = {};
};

class Binomial {
 public:
  Binomial(double trials, double p) : trials_(trials), p_(std::min(p, 1 - p)), is_mirrored_(p > 0.5) {
    if (trials * p_ < kLeastMeanToReject) {
      at_zero_ = std::exp(trials * std::log1p(-p_));
      return;
    }
    const double spread = std::sqrt(trials * p_ * (1 - p_)), b = 1.15 + 2.53 * spread;
    hat_ = {0.0248 * b + 0.01 * p_ - 0.0873, b, trials * p_ + 0.5, 0.92 - 4.2 / b, (2.83 + 5.1 / b) * spread};
  }

  double operator()(Random& random) {
    if (!(p_ >= 0 && trials_ >= 0 && trials_ < INFINITY)) return NAN;
    const double k = draw(random);
    return is_mirrored_ ? trials_ - k : k;
  }

 private:
  // Up to a constant.
  double log_mass(double k) const {
    return log_poisson(k, trials_ * p_) + log_poisson(trials_ - k, trials_ * (1 - p_));
  }

  double draw(Random& random) {
    if (trials_ * p_ < kLeastMeanToReject) {
      const double odds = p_ / (1 - p_);
      return count_up(random, at_zero_, [&](double k) { return odds * (trials_ + 1 - k) / k; });
    }
    return hat_.draw(random, trials_, [&](double k) {
      if (std::isnan(log_peak_)) log_peak_ = log_mass(std::floor((trials_ + 1) * p_));
      return log_mass(k) - log_peak_;
    });
  }

  double trials_, p_;
  bool is_mirrored_;
  double at_zero_ = 0, log_peak_ = NAN;
  Hat hat_ = {};
};

// Rejection from the whole part of a Pareto variable (Devroye, 1986).
class Zipf {
 public:
  explicit Zipf(double a) : power_(a - 1), at_one_(-std::expm1(-power_ * std::numbers::ln2)) {}

  double operator()(Random& random) const {
    if (!(power_ > 0)) return NAN;
    for (;;) {
      const double u = random.uniform();
      if (u > 1 - at_one_) return 1;
      const double k = std::floor(std::exp(-std::log(u) / power_));
      const double proposed = k > 0x1p60 ? power_ : -k * std::expm1(-power_ * std::log1p(1 / k));
      if (random.uniform() * proposed <= at_one_) return k;
    }
  }

 private:
  double power_, at_one_;
};

// The tangent of half a von Mises angle, by Best and Fisher's rejection from the wrapped Cauchy (1979).
class VonMisesTangent {
 public:
  explicit VonMisesTangent(double kappa)
      : kappa_(kappa),
        least_(0.5 + 0.5 / (std::hypot(1, 2 * kappa) + 2 * kappa)),
        width_(std::sqrt(least_ / (least_ + 2 * kappa))) {}

  double operator()(Random& random) const {
    if (!(kappa_ >= 0)) return NAN;
    if (width_ == 0) return 0;
    for (;;) {
      const double x = 2 * random.uniform() - 1, y = random.uniform();
      const double u = x * x + y * y;  // inside the disc, it is uniform and independent of the angle
      if (u >= 1) continue;
      const double t = width_ * x / y, c = least_ + 2 * kappa_ * (t * t / (1 + t * t));
      if (u < c * (2 - c) || u <= c * std::exp(1 - c)) return t;
    }
  }

 private:
  double kappa_, least_, width_;
};

// Sets the distribution up again only where a row's arguments differ from those before.
template <class Distribution, int... k>
void fill(Random& random, double* out, const double* const* args, int n) {
  for (int i = 0; i < n;) {
    Distribution distribution(args[k][i]...);
    do out[i] = distribution(random);
    while (++i < n && ((args[k][i] == args[k][i - 1]) && ...));
  }
}

// Inversion in a table, for rows that share a narrow distribution of counts. See count_up for `ratio`.
template <class Ratio>
void fill_from_table(Random& random, double* out, int n, double mode, Ratio ratio) {
  constexpr int kMost = 512;  // more than 20 deviations
  constexpr double kNegligible = 0x1p-64;
  double first = mode, mass = 1, sums[kMost], total = 0;
  while (first > 0 && mass > kNegligible) mass /= ratio(first--);
  unsigned size = 0;
  for (; size < kMost && (first + size <= mode || mass > kNegligible); mass *= ratio(first + ++size))
    sums[size] = total += mass;
  std::fill(sums + size, sums + std::bit_ceil(size), INFINITY);
  for (int i = 0; i < n; ++i) out[i] = random.uniform() * total;
  // All rows halve their ranges together, without a branch.
  unsigned places[engine::kBlockRows] = {};
  for (unsigned half = std::bit_ceil(size) / 2; half > 0; half /= 2) {
    for (int i = 0; i < n; ++i) places[i] += half * (sums[places[i] + half - 1] < out[i]);
  }
  for (int i = 0; i < n; ++i) out[i] = first + places[i];
}

bool suits_a_table(const double* const* args, int arity, int n, double variance) {
  const auto is_constant = [&](const double* arg) { return std::equal(arg + 1, arg + n, arg); };
  return n >= 64 && variance > 1e-6 && variance < n && std::all_of(args, args + arity, is_constant);
}

void fill_poisson(Random& random, double* out, const double* const* args, int n) {
  const double mean = args[0][0];
  if (!suits_a_table(args, 1, n, mean)) return fill<Poisson, 0>(random, out, args, n);
  fill_from_table(random, out, n, std::floor(mean), [&](double k) { return mean / k; });
}

void fill_binomial(Random& random, double* out, const double* const* args, int n) {
  const double trials = args[0][0], p = args[1][0], odds = p / (1 - p);
  if (!(trials > 0 && trials < 0x1p52) || !suits_a_table(args, 2, n, trials * p * (1 - p)))
    return fill<Binomial, 0, 1>(random, out, args, n);
  const double mode = std::min(trials, std::floor((trials + 1) * p));
  fill_from_table(random, out, n, mode, [&](double k) { return odds * (trials + 1 - k) / k; });
}

void fill_uniform(Random& random, double* out, const double* const*, int n) {
  Random local = random;  // stays in registers
  for (int i = 0; i < n; ++i) out[i] = local.uniform();
  random = local;
}

// Marsaglia and Tsang's method (2000), for shapes of at least 1. It accepts d (1 + t)^3 if log u is below
// 3 d times what log1p(t) exceeds its cubic by. A bound on that remainder decides nearly all draws.
void fill_gamma(Random& random, double* out, const double* const* args, int n) {
  static const kernels::Map ndtri = kernels::find_map("ndtri").by_scalars[0];
  double normals[engine::kRegisterStride], uniforms[engine::kBlockRows], shape = NAN, d = NAN, c = NAN;
  for (int i = 0, unused = 0; i < n;) {
    if (args[0][i] != shape) shape = args[0][i], d = shape - 1. / 3, c = 1 / std::sqrt(9 * d);
    if (!(shape >= 1 && shape < INFINITY)) {
      out[i++] = shape == INFINITY ? shape : NAN;
      continue;
    }
    if (unused == 0) {
      unused = n - i;
      fill_uniform(random, normals, nullptr, unused), fill_uniform(random, uniforms, nullptr, unused);
      engine::pad(normals, unused);
      ndtri(normals, normals, normals, normals, unused);
    }
    const double t = c * normals[--unused], u = uniforms[unused], square = t * t;
    // The lesser of 1 and 1 + t, without a branch.
    const double room = 1 + 0.5 * (t - std::abs(t));
    if ((1 - u) * room > 0.75 * d * square * square ||
        (t > -1 && std::log(u) < 3 * d * (std::log1p(t) - t * (1 - t * (0.5 - t / 3))))) {
      out[i++] = d * (1 + t) * (1 + t) * (1 + t);
    }
  }
}

constexpr Variate kVariates[] = {{"uniform", 0, fill_uniform}, {"gamma", 1, fill_gamma},
                                 {"poisson", 1, fill_poisson}, {"binomial", 2, fill_binomial},
                                 {"zipf", 1, fill<Zipf, 0>},   {"von_mises", 1, fill<VonMisesTangent, 0>}};

}  // namespace

const Variate& find_variate(std::string_view name) {
  const auto found = std::ranges::find(kVariates, name, &Variate::name);
  if (found == std::end(kVariates)) throw std::invalid_argument("no variate " + std::string(name));
  return *found;
}

Multinomial::Multinomial(std::span<const double> shares, double draws)
    : cells_(std::ssize(shares)), draws_(draws) {
  if (shares.empty()) throw std::invalid_argument("there is nothing to draw from");
  if (draws <= 16. * cells_ && std::ranges::count(shares, shares[0]) == cells_) return;
  chances_.resize(cells_);
  double rest = 0;
  for (std::int64_t k = cells_; k-- > 0;) {
    rest += shares[k];
    chances_[k] = rest > 0 ? shares[k] / rest : 0;
  }
}

void Multinomial::draw(Random& random, std::vector<double>& counts) const {
  counts.assign(cells_, 0);
  double left = draws_;
  for (; chances_.empty() && left > 0; --left) ++counts[random.below(cells_)];
  for (std::int64_t k = 0; k < cells_ && left > 0; ++k)
    left -= counts[k] = Binomial(left, chances_[k])(random);
}

}  // namespace wilks::sampling
