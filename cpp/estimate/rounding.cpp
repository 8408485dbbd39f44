#include "estimate/rounding.hpp"

#include <algorithm>

namespace wilks::estimate {

using optimize::Evaluation;
using optimize::Objective;
using optimize::Order;
using optimize::Vector;

namespace {

// Over a short step, the value changes as the slope says, and the slope as the curvature says.
bool is_smooth(Objective& objective, Vector x, int i, double direction) {
  Evaluation here, there;
  objective.evaluate(x, Order::hessian, here);
  const double step =
      0.05 * direction * std::min(1.0, std::sqrt(objective.observations() / std::abs(here.hessian(i, i))));
  x[i] += step;
  objective.evaluate(x, Order::hessian, there);
  const double expected = step * (here.hessian(i, i) + there.hessian(i, i)) / 2;
  const double surprise = there.gradient[i] - here.gradient[i] - expected;
  const double gain = step * (here.gradient[i] + there.gradient[i]) / 2;
  const double tolerance = 0.05 * std::abs(gain) + std::abs(step * expected) +
                           1e-11 * (std::abs(here.value) + objective.observations());
  if (!(std::abs(there.value - here.value - gain) < tolerance)) return false;
  return std::abs(surprise) < 0.05 * std::abs(expected) + 1e-3 * std::abs(here.gradient[i]);
}

}  // namespace

bool has_no_effect(likelihood::Likelihood& objective, const optimize::Search& search,
                   const optimize::Matrix& covariance, int i) {
  if (objective.axis(i).unit_free) return -search.at.hessian(i, i) < 1e-14 * objective.observations();
  const double share = std::min(1.0, objective.observations()), error = std::sqrt(covariance(i, i) * share);
  if (error < 1e4 * objective.extent(search.x, i)) return false;
  // An estimate that is nothing beside its error is rare enough to be worth two passes along its profile.
  Evaluation at;
  for (double step : {-0.1 * error, 0.1 * error}) {
    const Vector x = search.x + step / covariance(i, i) * covariance.col(i);
    for (int k = 0; k < x.size(); ++k) {
      if (x[k] < objective.axis(k).lower || x[k] > objective.axis(k).upper) return false;
    }
    objective.evaluate(x, Order::value, at);
    const double fall = (search.at.value - at.value) / share;  // 0.005, if the curvature is true
    if (fall > 1e-4 && fall < 1) return false;
  }
  return true;
}

bool retreat_from_rounding(Objective& objective, Vector& x, int i, double start) {
  constexpr int kMaxSteps = 40;
  const double back = start < x[i] ? -1 : 1;
  // Rounding can pass the test by chance, but hardly at several points.
  const auto is_trusted = [&](Vector point) {
    for (int k = 0; k < 3; ++k, point[i] += 0.11 * back) {
      if (!is_smooth(objective, point, i, back)) return false;
    }
    return true;
  };
  if (is_trusted(x)) return false;
  const double stride = std::max(0.7, std::abs(x[i] - start) / kMaxSteps);
  for (Vector point = x; (start - point[i]) * back > 0;) {
    point[i] += back * stride;
    if (is_trusted(point)) return x = point, true;
  }
  return false;
}

}  // namespace wilks::estimate
