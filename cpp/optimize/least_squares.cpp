#include "optimize/least_squares.hpp"

#include <algorithm>

#include "optimize/curvature.hpp"

namespace wilks::optimize {
namespace {

constexpr int kMaxIterations = 3000;
constexpr double kMaxDamping = 1e30;
// A step whose acceleration is a larger share of it has left the region where the curve is nearly linear.
constexpr double kMaxBend = 0.75;

// Damps relative changes alike. Damping by J'J instead lets a parameter run off to where it has no effect.
Vector damping_scales(const Objective& objective, const Vector& x, const Vector& start, const Matrix& normal,
                      double squares) {
  Vector sizes(x.size());
  for (int i = 0; i < x.size(); ++i) {
    sizes[i] = objective.axis(i).unit_free ? 1 : std::max(std::abs(x[i]), 0.01 * std::abs(start[i]));
    if (start[i] == 0 && normal(i, i) > 0)
      sizes[i] = std::max(sizes[i], 0.1 * std::sqrt(squares / normal(i, i)));
    if (sizes[i] == 0) sizes[i] = 1;
  }
  const Vector weights = sizes.cwiseAbs2();
  return normal.diagonal().cwiseProduct(weights).maxCoeff() * weights.cwiseInverse();
}

}  // namespace

double minimise_squares(Residuals& residuals, const Objective& objective, Vector& x) {
  const Vector start = x;
  Vector scales, velocity, acceleration, trial;
  Matrix normal;
  Evaluation damped;
  Curvature curvature;
  const auto solve = [&](double damping) {
    damped.hessian = -normal;
    damped.hessian.diagonal() -= damping * scales;
    curvature.factor(damped, 1);
    velocity = -damped.gradient;
    curvature.solve_in_place(velocity);
    return -damped.gradient.dot(velocity);
  };

  double squares = residuals.squares(x), damping = 1;
  bool moved = true;
  for (int iteration = 0; iteration < kMaxIterations && damping < kMaxDamping; ++iteration) {
    if (moved) {
      residuals.linearise(x, damped.gradient, normal);
      scales = damping_scales(objective, x, start, normal, squares);
      if (!normal.allFinite() || !scales.allFinite() || !(solve(1e-28) > 1e-12 * squares)) break;
    }
    solve(damping);
    residuals.bend(x, velocity, acceleration);
    curvature.solve_in_place(acceleration);
    trial = x + velocity - acceleration / 2;
    for (int i = 0; i < x.size(); ++i)
      trial[i] = std::clamp(trial[i], objective.axis(i).lower, objective.axis(i).upper);
    const bool is_gentle =
        acceleration.cwiseAbs2().dot(scales) < kMaxBend * kMaxBend * velocity.cwiseAbs2().dot(scales);
    const double reached = is_gentle ? residuals.squares(trial) : INFINITY;
    moved = reached < squares;
    if (moved) x = trial, squares = reached;
    damping = moved ? damping / 3 : std::max(2 * damping, 1e-40);
  }
  return squares;
}

}  // namespace wilks::optimize
