#include "calculus/power_law.hpp"

#include "calculus/doubles.hpp"

namespace wilks::calculus {
namespace {

constexpr int kMaxDegree = 3;
constexpr double kLeastRate = 1e-9;  // a slower decay cannot be told from none
constexpr double kGoodFit = 1e-5;

double decay_rate(const PowerLaw& law, const double* values, int from, int to) {
  return std::log(values[from] / values[to]) / (law.depth[to] - law.depth[from]);
}

// exp(-rate v + departure exp(-v)), in proportion to the first three samples.
struct Envelope {
  double rate, departure;
  double at[PowerLaw::kMaxSamples];

  Envelope(const PowerLaw& law, const double* values) {
    const auto chord = [&](int i) {
      return (std::exp(-law.depth[i]) - std::exp(-law.depth[i + 1])) / (law.depth[i + 1] - law.depth[i]);
    };
    rate = decay_rate(law, values, 0, 1);
    departure = (rate - decay_rate(law, values, 1, 2)) / (chord(0) - chord(1));
    if (!(std::abs(departure) > law.noise[2] && std::abs(departure) < 0.01)) departure = 0;
    rate -= departure * chord(0);
    for (int i = 0; i < law.size; ++i) {
      at[i] = std::exp(-rate * law.depth[i] + (departure == 0 ? 0 : departure * std::exp(-law.depth[i])));
    }
  }
};

// An envelope times the polynomial that takes it through the first samples.
class Model {
 public:
  Model(const PowerLaw& law, const double* values, const Envelope& envelope, int degree)
      : law_(law), values_(values), envelope_(envelope), degree_(degree) {
    for (int i = 0; i <= degree; ++i) coefficient_[i] = values[i] / envelope.at[i];
    // Divided differences, and from them the coefficients of the powers.
    for (int k = 1; k <= degree; ++k) {
      for (int i = degree; i >= k; --i) {
        coefficient_[i] = (coefficient_[i] - coefficient_[i - 1]) / (law.depth[i] - law.depth[i - k]);
      }
    }
    for (int k = degree - 1; k >= 0; --k) {
      for (int i = k; i < degree; ++i) coefficient_[i] -= law.depth[k] * coefficient_[i + 1];
    }
  }

  bool fits() const {
    for (int i = degree_ + 1; i < law_.size; ++i) {
      if (!(misfit(i) <= kGoodFit * std::abs(values_[i]))) return false;
    }
    return true;
  }

  Estimate integral() const {
    const double rate = envelope_.rate;
    double value = 0, term = 1;
    for (int order = 0; order < 6 && term != 0; term *= envelope_.departure / ++order) {
      double moments = 0;
      for (int k = degree_; k >= 0; --k) moments = (moments * (k + 1) + coefficient_[k]) / (rate + order);
      value += term * moments;
    }
    // A model that misses the next sample may be as wrong between those that it meets, and its envelope
    // may have been made to meet the second.
    const int next = degree_ + 1;
    const auto relative_misfit = [&](int i) {
      return misfit(i) > 0 ? std::min(misfit(i) / std::abs(values_[i]), 1.0) : 0;
    };
    double error = std::abs(value) * std::max(relative_misfit(next), relative_misfit(std::max(next, 2)));
    for (int i = next; i < law_.size; ++i) {
      // Beyond a sample, the misfit goes on growing like the first power that the polynomial lacks.
      double growth = 1 / rate;
      for (int k = 1; k <= next; ++k) growth *= 1 + k / (rate * law_.depth[i]);
      error += misfit(i) * (law_.depth[1] + growth / law_.size);
    }
    return {value, std::abs(value), error};
  }

 private:
  // By how much the model misses sample i, beyond what rounding explains.
  double misfit(int i) const {
    double polynomial = 0;
    for (int k = degree_; k >= 0; --k) polynomial = polynomial * law_.depth[i] + coefficient_[k];
    const double miss = std::abs(values_[i] - polynomial * envelope_.at[i]);
    return std::max(miss - law_.noise[i] * std::abs(values_[i]), 0.0);
  }

  const PowerLaw& law_;
  const double* values_;
  const Envelope& envelope_;
  int degree_;
  double coefficient_[kMaxDegree + 1];
};

}  // namespace

Estimate PowerLaw::integral(const double* factor) const {
  const int last = size - 1;
  double values[kMaxSamples] = {}, sum = 0;
  for (int i = 0; i < size; ++i) {
    values[i] = weight[i] > 0 ? weight[i] * factor[i] : 0;
    if (std::isinf(values[i])) return {values[i], 0, 0};
    sum += std::abs(values[i]) * depth[1];
  }
  if (sum == 0) return {0, 0, 0};

  // Leaving the stretch out is an option only if the values die away.
  Estimate best{0, 0, std::abs(values[last]) * depth[1] < 1e-3 * sum ? sum : kInfinity};
  const auto consider = [&](const Model& model) {
    const Estimate estimate = model.integral();
    if (estimate.error < best.error && std::isfinite(estimate.value)) best = estimate;
  };
  const Envelope density(*this, weight), own(*this, values);
  const double least_rate = kLeastRate + noise[1];
  const Model power(*this, values, own, 0);
  if (own.rate > least_rate) consider(power);
  for (int degree = 0; degree <= kMaxDegree && density.rate > least_rate && best.error > 0; ++degree) {
    consider(Model(*this, values, density, degree));
  }
  // A power of the depth may grow over all the samples and still converge.
  if (own.rate > least_rate || best.error <= kGoodFit * best.magnitude) return best;
  const bool persists = power.fits() || decay_rate(*this, values, 1, last) < 0;
  return persists && Model(*this, weight, density, 0).fits() ? Estimate{values[last] * kInfinity, 0, 0}
                                                             : best;
}

}  // namespace wilks::calculus
