#include "empirical/start.hpp"

#include <Eigen/QR>

namespace wilks::empirical {
namespace {

constexpr int kMaxIterations = 200, kMaxHalvings = 80;

// Over `count` equations and `size` parameters, both from `first` on. Returns whether it has settled.
bool descend(Dual& dual, Vector& x, int first, int count, int size) {
  Moments at = dual.moments(x);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const Vector scales = at.sizes().segment(first, count).cwiseInverse();
    const auto residuals_of = [&](const Moments& moments) -> Vector {
      return moments.mean.segment(first, count).cwiseProduct(scales);
    };
    const Vector residuals = residuals_of(at);
    Matrix slopes = scales.asDiagonal() * at.slopes.block(first, first, count, size);
    if (!residuals.allFinite() || !slopes.allFinite()) return false;
    const Vector units = slopes.cwiseAbs().colwise().maxCoeff().cwiseMax(1e-305).cwiseInverse();
    slopes = slopes * units.asDiagonal();
    const Vector step = -slopes.colPivHouseholderQr().solve(residuals);
    const double gain = (slopes * step).squaredNorm(), squares = residuals.squaredNorm();
    if (gain <= 1e-28 + 1e-8 * squares) return gain > 0 || squares <= 1e-28;

    double length = 1;
    for (int halvings = 0;; ++halvings, length /= 2) {
      Vector trial = x;
      trial.segment(first, size) += length * step.cwiseProduct(units);
      if (trial == x || halvings == kMaxHalvings) return trial == x;
      Moments reached = dual.moments(trial);
      if (residuals_of(reached).squaredNorm() < squares - 0.1 * length * gain) {
        x = trial, at = std::move(reached);
        break;
      }
    }
  }
  return false;
}

}  // namespace

void match_moments(Dual& dual, Vector& x, bool one_by_one) {
  const Equations& equations = dual.equations();
  for (int k = 0; one_by_one && k < equations.size; ++k) {
    if (Vector solved = x; descend(dual, solved, k, 1, 1)) x = solved;
  }
  descend(dual, x, 0, equations.count, equations.size);
}

}  // namespace wilks::empirical
