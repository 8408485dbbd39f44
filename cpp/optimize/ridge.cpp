#include "optimize/ridge.hpp"

#include "optimize/held.hpp"
#include "optimize/newton.hpp"

namespace wilks::optimize {
namespace {

constexpr int kMaxSteps = 60;
constexpr int kMaxRetreats = 6;

// In its own standard errors given the rest. A unit-free coordinate is the better guide where there is one.
int leading_coordinate(const Objective& objective, const Search& search) {
  std::tuple<bool, double, int> best{false, -1, 0};
  const Vector lengths =
      search.step.cwiseAbs().cwiseProduct(search.at.hessian.diagonal().cwiseAbs().cwiseSqrt());
  for (int i = 0; i < lengths.size(); ++i) {
    const bool guides = objective.axis(i).unit_free && lengths[i] > 1e-3 * lengths.maxCoeff();
    // Of those, the one with the least curvature of its own bends the least.
    best = std::max(best, {guides, guides ? -search.at.hessian.diagonal().cwiseAbs()[i] : lengths[i], i});
  }
  return std::get<2>(best);
}

}  // namespace

bool follow_ridge(Objective& objective, Search& search, const Observer& observer) {
  const std::vector<int> leader{leading_coordinate(objective, search)};
  const int k = leader[0];
  Held across(objective, leader);
  Newton newton;
  Search trial;
  const auto moves_to_crest = [&](const Vector& x, double least) {
    for (int i = 0; i < x.size(); ++i) {
      if (x[i] < objective.axis(i).lower || x[i] > objective.axis(i).upper) return false;
    }
    trial = {};
    trial.x = x;
    across.evaluate(x, Order::hessian, trial.at);
    if (!trial.at.is_finite(Order::hessian) || newton.run(across, trial, nullptr) != Stop::maximum)
      return false;
    objective.evaluate(trial.x, Order::hessian, trial.at);
    search.passes += trial.passes + 2;
    if (!trial.at.is_finite(Order::hessian) || !(trial.at.value > least)) return false;
    search.x = trial.x, search.at = trial.at;
    return true;
  };

  if (!moves_to_crest(search.x, -INFINITY)) return true;
  Curvature curvature;
  for (int step = 0; step < kMaxSteps; ++step) {
    curvature.factor(search.at, objective.observations());
    Vector direction = search.at.gradient;
    curvature.solve_in_place(direction);
    if (search.at.gradient.dot(direction) < 1e-10 * objective.observations()) break;
    if (objective.axis(k).unit_free) direction /= std::max(1.0, std::abs(direction[k]));
    int retreats = 0;
    for (; retreats < kMaxRetreats && !moves_to_crest(search.x + direction, search.at.value); ++retreats)
      direction /= 4;
    if (retreats == kMaxRetreats) break;
    ++search.iterations;
    if (observer && !observer(search)) return false;
  }
  return true;
}

}  // namespace wilks::optimize
