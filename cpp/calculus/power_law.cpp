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

// The coefficient of exp(-v) in the log of the weight, or zero if it is lost in the noise or is not small.
double departure(const PowerLaw& law) {
  const auto chord = [&](int i) {
    return (std::exp(-law.depth[i]) - std::exp(-law.depth[i + 1])) / (law.depth[i + 1] - law.depth[i]);
  };
  const double coefficient =
      (decay_rate(law, law.weight, 0, 1) - decay_rate(law, law.weight, 1, 2)) / (chord(0) - chord(1));
  return std::abs(coefficient) > 4 * law.noise[2] && std::abs(coefficient) < 0.01 ? coefficient : 0;
}

// exp(-rate v) times the polynomial that takes it through the first samples.
class Model {
 public:
  Model(const PowerLaw& law, const double* values, double rate, int degree)
      : law_(law), values_(values), rate_(rate), degree_(degree) {
    for (int i = 0; i <= degree; ++i) coefficient_[i] = values[i] * std::exp(rate * law.depth[i]);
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

  // By how much the model misses sample i, beyond what rounding explains.
  double misfit(int i) const {
    double polynomial = 0;
    for (int k = degree_; k >= 0; --k) polynomial = polynomial * law_.depth[i] + coefficient_[k];
    const double miss = std::abs(values_[i] - polynomial * std::exp(-rate_ * law_.depth[i]));
    return std::max(miss - law_.noise[i] * std::abs(values_[i]), 0.0);
  }

  bool fits() const {
    for (int i = degree_ + 1; i < law_.size; ++i) {
      if (!(misfit(i) <= kGoodFit * std::abs(values_[i]))) return false;
    }
    return true;
  }

  // Of the model times exp(departure exp(-v)).
  Estimate integral(double departure) const {
    double value = 0, error = 0, term = 1;
    for (int order = 0; order < 6 && term != 0; term *= departure / ++order) {
      double moments = 0;
      for (int k = degree_; k >= 0; --k) moments = (moments * (k + 1) + coefficient_[k]) / (rate_ + order);
      value += term * moments;
    }
    const int last = law_.size - 1;
    for (int i = degree_ + 1; i <= last; ++i) error += misfit(i) * law_.depth[1];
    // Beyond the samples, the misfit goes on growing like the first power that the polynomial lacks.
    error += misfit(last) / rate_ * std::pow(1 + (degree_ + 1) / (rate_ * law_.depth[last]), degree_ + 1);
    return {value, std::abs(value), error};
  }

 private:
  const PowerLaw& law_;
  const double* values_;
  double rate_;
  int degree_;
  double coefficient_[kMaxDegree + 1];
};

}  // namespace

Estimate PowerLaw::integral(const double* factor) const {
  const int last = size - 1;
  const double bias = departure(*this);
  double pure[kMaxSamples] = {}, values[kMaxSamples] = {}, sum = 0;
  for (int i = 0; i < size; ++i) {
    pure[i] = bias == 0 ? weight[i] : weight[i] * std::exp(-bias * std::exp(-depth[i]));
    values[i] = pure[i] > 0 ? pure[i] * factor[i] : 0;
    sum += std::abs(values[i]) * depth[1];
  }
  if (sum == 0) return {0, 0, 0};
  if (std::isinf(sum))
    return {*std::find_if(values, values + last, [](double v) { return std::isinf(v); }) * kInfinity, 0, 0};

  // Leaving the stretch out is an option only if the values die away.
  Estimate best{0, 0, std::abs(values[last]) * depth[1] < 1e-3 * sum ? sum : kInfinity};
  const auto consider = [&](const Model& model) {
    const Estimate estimate = model.integral(bias);
    if (estimate.error < best.error && std::isfinite(estimate.value)) best = estimate;
  };
  const double rate = decay_rate(*this, pure, 0, 1), own_rate = decay_rate(*this, values, 0, 1);
  const double least_rate = kLeastRate + noise[1];
  if (rate > least_rate) {
    for (int degree = 0; degree <= kMaxDegree && best.error > 0; ++degree) {
      consider(Model(*this, values, rate, degree));
    }
    // A power of the depth may grow over all the samples and still converge.
    if (own_rate <= least_rate && best.error <= kGoodFit * best.magnitude) return best;
  }
  if (own_rate > least_rate) {
    consider(Model(*this, values, own_rate, 0));
  } else if (Model(*this, pure, rate, 0).fits() &&
             (Model(*this, values, own_rate, 0).fits() || decay_rate(*this, values, 1, last) < 0)) {
    return {values[last] * kInfinity, 0, 0};
  }
  return best;
}

}  // namespace wilks::calculus
