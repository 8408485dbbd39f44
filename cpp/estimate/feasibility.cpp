#include "estimate/feasibility.hpp"

#include "optimize/normals.hpp"

namespace wilks::estimate {
namespace {

constexpr int kMaxSteps = 200;
constexpr int kMaxHalvings = 30;
constexpr double kLongestStep = 2;  // of a logarithm or a logit

// The sum of the squared violations, each in its own unit.
double violation(const Augmented& problem, const Vector& units) {
  double total = 0;
  for (int j : problem.violated()) total += std::pow(problem.values()[j] / units[j], 2);
  return total;
}

// The part of a step that a coordinate may take: none through a bound on which it stands.
double allowed(const optimize::Axis& axis, double x, double step) {
  if (x == (step > 0 ? axis.upper : axis.lower)) return 0;
  return axis.unit_free ? std::clamp(step, -kLongestStep, kLongestStep) : step;
}

// A coordinate that cannot take its whole step takes what it may, and the others make up for the rest.
Vector gauss_newton_step(const Augmented& problem, const Vector& x, const std::vector<int>& which) {
  const Matrix gradients = problem.gradients(which);
  Vector change = -problem.values()(which).cwiseQuotient(problem.scales()(which));
  Vector lengths = problem.deviations(), taken = Vector::Zero(x.size());
  for (;;) {
    const Vector step =
        optimize::Normals(lengths.asDiagonal() * gradients).step(change).cwiseProduct(lengths);
    bool is_cut = false;
    for (int i = 0; i < x.size(); ++i) {
      const double part = allowed(problem.axis(i), x[i], step[i]);
      if (!(std::abs(part) < std::abs(step[i]))) continue;
      taken[i] = part, lengths[i] = 0, is_cut = true;
      change -= part * gradients.row(i).transpose();
    }
    if (!is_cut) return taken + step;
  }
}

// Backtracks along the step until the violation falls markedly.
bool advance(Augmented& problem, Vector& x, const std::vector<int>& which) {
  Vector step = gauss_newton_step(problem, x, which), units = problem.scales();
  for (int j : which) {
    const double slope = problem.gradients({j}).col(0).cwiseProduct(problem.deviations()).stableNorm();
    if (slope > 0) units[j] *= slope;
  }
  const double before = violation(problem, units);
  optimize::Evaluation at;
  for (int halving = 0; halving < kMaxHalvings; ++halving, step /= 2) {
    const Vector trial = within_bounds(problem, x + step);
    problem.constraints_at(trial);
    if (!(violation(problem, units) < (1 - 1e-12) * before)) continue;
    problem.evaluate(trial, optimize::Order::value, at);
    if (!std::isfinite(at.value)) continue;
    x = trial;
    return true;
  }
  return false;
}

}  // namespace

Vector within_bounds(const optimize::Objective& objective, Vector x) {
  for (int i = 0; i < x.size(); ++i)
    x[i] = std::clamp(x[i], objective.axis(i).lower, objective.axis(i).upper);
  return x;
}

std::vector<int> restore_feasibility(Augmented& problem, Vector& x) {
  for (int steps = 0;; ++steps) {
    problem.constraints_at(x);
    const std::vector<int> violated = problem.violated();
    // Those that are just met must stay so, or the steps would mend one and break another by turns.
    std::vector<int> with_met = violated;
    for (int j = 0; j < problem.values().size(); ++j) {
      if (problem.is_zero(j)) with_met.push_back(j);
    }
    if (violated.empty() || steps == kMaxSteps) return violated;
    if (advance(problem, x, with_met)) continue;
    problem.constraints_at(x);
    if (with_met == violated || !advance(problem, x, violated)) return violated;
  }
}

}  // namespace wilks::estimate
