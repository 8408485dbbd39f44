#include "calculus/lobatto.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace wilks::calculus {
namespace {

constexpr int kDegree = kNodes - 1;

// The Legendre polynomials of degrees kDegree and kDegree - 1.
std::pair<long double, long double> legendre(long double x) {
  long double current = x, previous = 1;
  for (int k = 2; k <= kDegree; ++k) {
    previous = std::exchange(current, ((2 * k - 1) * x * current - (k - 1) * previous) / k);
  }
  return {current, previous};
}

struct Rule {
  std::array<double, kNodes> node, weight, highest, second_highest;

  Rule() {
    for (int i = 0; i < kNodes; ++i) {
      // Newton's method on (1 - x^2) P'(x), from the Chebyshev points.
      long double x = -std::cos(std::numbers::pi * i / kDegree);
      for (int step = 0; step < 8; ++step) {
        const auto [p, q] = legendre(x);
        x -= (x * p - q) / (kNodes * p);
      }
      const auto [p, q] = legendre(x);
      const long double w = 1 / (kDegree * kNodes * p * p);
      node[i] = static_cast<double>((1 + x) / 2);
      weight[i] = static_cast<double>(w);
      // An eighth of a coefficient is about the error that a kink or a jump leaves.
      highest[i] = static_cast<double>(w * p * kDegree / 8);
      second_highest[i] = static_cast<double>(w * q * (2 * kDegree - 1) / 8);
    }
  }
};

const Rule& rule() {
  static const Rule instance;
  return instance;
}

}  // namespace

const std::array<double, kNodes>& lobatto_nodes() { return rule().node; }

Estimate lobatto_integral(const double* values) {
  const Rule& r = rule();
  // Two lanes of partial sums let the compiler use vector instructions.
  double value[2] = {}, magnitude[2] = {}, highest[2] = {}, second[2] = {};
  for (int i = 0; i < kNodes; i += 2) {
    for (int lane = 0; lane < 2; ++lane) {
      const double v = values[i + lane];
      value[lane] += r.weight[i + lane] * v;
      magnitude[lane] += std::abs(r.weight[i + lane] * v);
      highest[lane] += r.highest[i + lane] * v;
      second[lane] += r.second_highest[i + lane] * v;
    }
  }
  return {value[0] + value[1], magnitude[0] + magnitude[1],
          std::abs(highest[0] + highest[1]) + std::abs(second[0] + second[1])};
}

bool Resampler::worthwhile(const double* places) {
  const auto& node = lobatto_nodes();
  double shift = 0;
  for (int i = 0; i < kNodes; ++i) shift = std::max(shift, std::abs(places[i] - node[i]));
  return shift > 5e-14 && shift < 0.4 * node[1];
}

Resampler::Resampler(const double* places) {
  const auto& node = lobatto_nodes();
  double barycentric[kNodes];
  std::fill_n(barycentric, kNodes, 1.0);
  for (int k = 0; k < kNodes; ++k) {
    for (int j = 0; j < kNodes; ++j) barycentric[j] *= j == k ? 1 : places[j] - places[k];
  }
  for (int i = 0; i < kNodes; ++i) {
    double* row = matrix_[i];
    double sum = 0;
    for (int j = 0; j < kNodes; ++j) {
      // Scaled so that a place that is exactly its node needs no special case.
      row[j] = j == i ? 1 : barycentric[i] * (node[i] - places[i]) / (barycentric[j] * (node[i] - places[j]));
      sum += row[j];
    }
    for (int j = 0; j < kNodes; ++j) row[j] *= 1 / sum;
  }
}

void Resampler::apply(double* values) const {
  double moved[kNodes] = {};
  for (int j = 0; j < kNodes; ++j) {
    for (int i = 0; i < kNodes; ++i) moved[i] += matrix_[i][j] * values[j];
  }
  std::copy_n(moved, kNodes, values);
}

}  // namespace wilks::calculus
