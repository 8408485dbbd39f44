#include "calculus/batch.hpp"

#include <optional>

#include "calculus/power_law.hpp"

namespace wilks::calculus {
namespace {

using Rule = Piece::Rule;

// Gregory's formula: sum - integral = sum over k of kGregory[k] (-1)^k (the k-th difference at the end).
constexpr double kGregory[] = {1. / 2,       1. / 12,      1. / 24,          19. / 720,      3. / 160,
                               863. / 60480, 275. / 24192, 33953. / 3628800, 8183. / 1036800};
constexpr int kGregoryPoints = std::size(kGregory);

// Under a smaller weight, a factor's NaN is taken for overflow in its formula.
constexpr double kVanishingWeight = 1e-20;

// One piece's share of a batch.
struct Samples {
  int size;
  const double* point;
  const double* log_density;
  const double* log_jacobian;
  const double* weight;
};

// Whether a panel is so short, for its distance from zero, that the rounding of its points may matter.
bool coarsely_spaced(const Piece& panel) {
  const double extent =
      panel.rule == Rule::kLinear ? panel.to - panel.from : std::min(panel.from, panel.to - panel.from);
  return spacing(panel.ray.at(panel.from)) > 5e-14 * extent;
}

int most_points(const Piece& piece) {
  if (piece.is_panel()) return kNodes;
  if (piece.rule == Rule::kTerms) return static_cast<int>(piece.to - piece.from) + 1;
  return piece.rule == Rule::kGregory ? kGregoryPoints : PowerLaw::kMaxSamples;
}

int place_linear(const Piece& piece, double* points, double* log_jacobian) {
  const auto& node = lobatto_nodes();
  const Ray ray = piece.ray;
  const double width = piece.to - piece.from;
  for (int i = 0; i < kNodes; ++i) points[i] = ray.at(piece.from + width * node[i]);
  std::fill_n(log_jacobian, kNodes, std::log(width));
  // The density may be undefined at the anchor itself.
  if (points[0] == ray.anchor) {
    double nearest = ray.at(width * 0x1p-60);
    if (nearest == ray.anchor) nearest = neighbour(ray.anchor, ray.direction);
    for (int i = 0; i < kNodes && points[i] == ray.anchor; ++i) points[i] = nearest;
  }
  return kNodes;
}

double log_width(const Piece& piece) { return std::log1p((piece.to - piece.from) / piece.from); }

int place_logarithmic(const Piece& piece, double* points, double* log_jacobian) {
  const auto& node = lobatto_nodes();
  const double width = log_width(piece), first = std::log(piece.from) + std::log(width);
  for (int i = 0; i < kNodes; ++i) {
    points[i] = piece.ray.at(piece.from * std::exp(width * node[i]));
    log_jacobian[i] = first + width * node[i];
  }
  return kNodes;
}

int place_remainder(const Piece& piece, double* points, double* log_jacobian) {
  const double finest = spacing(piece.ray.anchor);
  // Wide steps fix the rate best, where there is room for them.
  const bool roomy = piece.to > 0 || piece.from > 0x1p32 * finest;
  const bool cramped = piece.from < kLeastRemainder * finest;
  const double ratio = piece.to > 0 ? 16 : roomy ? 1. / 16 : cramped ? 1. / 2 : 1. / 4;
  int n = 0;
  for (double distance = piece.from; n < (roomy ? 8 : PowerLaw::kMaxSamples); distance *= ratio) {
    if (n >= PowerLaw::kMinSamples && piece.to == 0 && distance < finest) break;
    points[n] = piece.ray.at(distance);
    log_jacobian[n] = std::log(piece.ray.distance(points[n]));
    ++n;
  }
  return n;
}

int place_integers(const Piece& piece, double* points, double* log_jacobian) {
  const int n = most_points(piece);
  const double step = piece.to < piece.from ? -1 : 1;
  for (int i = 0; i < n; ++i) points[i] = piece.ray.at(piece.from + step * i);
  std::fill_n(log_jacobian, n, 0.0);
  return n;
}

// The integrand of one row; `factor` is null for the density itself.
void multiply(const Samples& samples, const double* factor, double* values) {
  if (!factor) {
    std::copy_n(samples.weight, samples.size, values);
    return;
  }
  for (int i = 0; i < samples.size; ++i)
    values[i] = samples.weight[i] > 0 ? samples.weight[i] * factor[i] : 0;
}

// Zeroes the values that are not finite, and returns the sum of those that count.
// A single point has no measure unless it is an `atom`.
double remove_non_finite(const Samples& samples, bool atom, double* values) {
  double sum = 0, first = kNaN;
  bool counts = atom;
  for (int i = 0; i < samples.size; ++i) {
    if (std::isfinite(values[i])) continue;
    if (std::isinf(values[i]) || samples.weight[i] > kVanishingWeight) {
      sum += values[i];
      if (std::isnan(first)) first = samples.point[i];
      counts |= samples.point[i] != first;
    }
    values[i] = 0;
  }
  return counts ? sum : 0;
}

Estimate sum_terms(const double* values, int n) {
  Estimate sum{0, 0, 0};
  for (int i = 0; i < n; ++i) {
    sum.value += values[i];
    sum.magnitude += std::abs(values[i]);
  }
  return sum;
}

Estimate gregory_correction(const double* values) {
  double differences[kGregoryPoints], sum = 0, term = 0;
  std::copy_n(values, kGregoryPoints, differences);
  for (int k = 0; k < kGregoryPoints; ++k) {
    sum += term = kGregory[k] * differences[0];
    for (int i = 0; i + k + 1 < kGregoryPoints; ++i) differences[i] -= differences[i + 1];
  }
  return {sum, std::abs(sum), std::abs(term)};
}

// Prepares for the rounding of a panel's points, if that helps, and gives each weight its true Jacobian.
void undo_rounding(const Piece& piece, const double* points, double* weights,
                   std::optional<Resampler>& resampler) {
  const bool linear = piece.rule == Rule::kLinear;
  const double width = linear ? piece.to - piece.from : log_width(piece);
  double places[kNodes];
  for (int i = 0; i < kNodes; ++i) {
    const double offset = piece.ray.distance(points[i]) - piece.from;
    places[i] = (linear ? offset : std::log1p(offset / piece.from)) / width;
  }
  if (!Resampler::worthwhile(places)) return;
  resampler.emplace(places);
  if (linear) return;
  for (int i = 0; i < kNodes; ++i) weights[i] *= std::exp(width * (places[i] - lobatto_nodes()[i]));
}

PowerLaw power_law(const Piece& piece, const Samples& samples) {
  PowerLaw law;
  law.size = samples.size;
  const double first = piece.ray.distance(samples.point[0]);
  for (int i = 0; i < samples.size; ++i) {
    const double distance = piece.ray.distance(samples.point[i]);
    law.depth[i] = std::abs(std::log(distance / first));
    law.weight[i] = samples.weight[i];
    const double logs =
        samples.weight[i] > 0 ? std::abs(samples.log_density[i]) + std::abs(samples.log_jacobian[i]) : 0;
    law.noise[i] = 4 * kEpsilon * (1 + logs) * (1 + i);
    if (piece.rule == Rule::kRoughEnd) law.noise[i] += 4 * spacing(piece.ray.anchor) / distance;
  }
  return law;
}

}  // namespace

bool Batch::add(const Piece& piece) {
  if (size_ == 0) first_[0] = 0;
  const int first = first_[size_];
  if (size_ == kMaxPieces || first + most_points(piece) > kMaxPoints) return false;
  const auto place = piece.rule == Rule::kLinear                                  ? place_linear
                     : piece.rule == Rule::kLogarithmic                           ? place_logarithmic
                     : piece.rule == Rule::kTerms || piece.rule == Rule::kGregory ? place_integers
                                                                                  : place_remainder;
  pieces_[size_++] = piece;
  first_[size_] = first + place(piece, points_ + first, log_jacobian_ + first);
  return true;
}

void Batch::evaluate(Integrand& integrand) {
  rows_ = integrand.log_density_and_factors(points_, first_[size_]);
}

double Batch::log_peak() const {
  double peak = -kInfinity;
  for (int i = 0; i < first_[size_]; ++i) {
    const double log_mass = rows_[0][i] + log_jacobian_[i];
    if (log_mass > peak && log_mass < kInfinity) peak = log_mass;
  }
  return peak;
}

void Batch::estimate(int i, double log_unit, std::span<Estimate> estimates) const {
  const Piece& piece = pieces_[i];
  const int first = first_[i], n = first_[i + 1] - first;
  double weights[kMaxPoints], values[kMaxPoints];
  const Samples samples{n, points_ + first, rows_[0] + first, log_jacobian_ + first, weights};
  bool massless = true;
  for (int j = 0; j < n; ++j) {
    const double exponent = (samples.log_density[j] - log_unit) + samples.log_jacobian[j];
    // Subnormal weights would be slow and imprecise.
    const bool alive = exponent > -700 && exponent < kInfinity;
    weights[j] = alive ? std::exp(exponent) : 0;
    massless &= !alive;
  }
  if (massless) return std::fill(estimates.begin(), estimates.end(), Estimate{0, 0, 0});

  if (piece.rule == Rule::kRemainder || piece.rule == Rule::kRoughEnd) {
    const PowerLaw law = power_law(piece, samples);
    std::fill_n(values, n, 1.0);
    estimates[0] = law.integral(values);
    for (std::size_t row = 1; row < estimates.size(); ++row) {
      for (int j = 0; j < n; ++j) {
        values[j] = rows_[row][first + j];
        if (std::isnan(values[j]) && weights[j] <= kVanishingWeight) values[j] = 0;
      }
      estimates[row] = law.integral(values);
    }
    return;
  }

  std::optional<Resampler> resampler;
  if (piece.is_panel() && coarsely_spaced(piece)) undo_rounding(piece, samples.point, weights, resampler);
  const auto apply_rule = [&] {
    if (piece.is_panel()) return lobatto_integral(values);
    return piece.rule == Rule::kTerms ? sum_terms(values, n) : gregory_correction(values);
  };
  for (std::size_t row = 0; row < estimates.size(); ++row) {
    multiply(samples, row > 0 ? rows_[row] + first : nullptr, values);
    Estimate& result = estimates[row] = apply_rule();
    if (!std::isfinite(result.magnitude + result.error)) {
      const double non_finite = remove_non_finite(samples, piece.rule == Rule::kTerms, values);
      result = apply_rule();
      if (non_finite != 0 || !std::isfinite(result.magnitude)) result = {non_finite + result.value, 0, 0};
    } else if (resampler) {
      resampler->apply(values);
      result = apply_rule();
    }
  }
}

}  // namespace wilks::calculus
