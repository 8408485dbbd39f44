#include "estimate/feasibility.hpp"

#include "optimize/normals.hpp"

namespace wilks::estimate {
namespace {

constexpr int kMaxSteps = 200;
constexpr int kMaxHalvings = 30;
constexpr double kLongestStep = 4;  // of a logarithm or a logit

// The sum of the squared violations, each in its own unit.
double violation(const Augmented& problem, const Vector& units) {
  double total = 0;
  for (int j : problem.violated()) total += std::pow(problem.values()[j] / units[j], 2);
  return total;
}

// Leaves alone the coordinates that it would push through a bound on which they stand.
Vector gauss_newton_step(const Augmented& problem, const Vector& x, const std::vector<int>& which) {
  Matrix columns = problem.deviations().asDiagonal() * problem.gradients(which);
  const Vector change = -problem.values()(which).cwiseQuotient(problem.scales()(which));
  std::vector<int> blocked;
  for (;;) {
    Vector step = optimize::Normals(columns).step(change).cwiseProduct(problem.deviations());
    for (int i : blocked) step[i] = 0;
    const std::size_t before = blocked.size();
    for (int i = 0; i < x.size(); ++i) {
      if (step[i] == 0 || x[i] != (step[i] > 0 ? problem.axis(i).upper : problem.axis(i).lower)) continue;
      blocked.push_back(i);
      columns.row(i).setZero();
    }
    if (blocked.size() == before) return step;
  }
}

// Backtracks along the step until the violation falls markedly.
bool advance(Augmented& problem, Vector& x, const std::vector<int>& which) {
  Vector step = gauss_newton_step(problem, x, which), units = problem.scales();
  for (int j : which) {
    const double slope = problem.gradients({j}).col(0).cwiseProduct(problem.deviations()).stableNorm();
    if (slope > 0) units[j] *= slope;
  }
  for (int i = 0; i < x.size(); ++i) {
    if (problem.axis(i).unit_free) step *= std::min(1.0, kLongestStep / std::abs(step[i]));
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
