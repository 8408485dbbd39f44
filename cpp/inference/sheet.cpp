#include "inference/sheet.hpp"

#include <algorithm>
#include <numbers>

#include "estimate/constraints.hpp"
#include "optimize/held.hpp"

namespace wilks::inference {

using optimize::Order;

namespace {

bool has(const std::vector<int>& list, int i) { return std::ranges::find(list, i) != list.end(); }

double value_at(likelihood::Likelihood& likelihood, const Vector& x) {
  optimize::Evaluation at;
  likelihood.evaluate(x, Order::value, at);
  return at.value;
}

}  // namespace

void Sheet::classify() {
  knows_hessian_ = knows_start_ = knows_others_ = is_at_wall_ = false;
  kinked.clear(), whole.clear(), on_edge.clear();
  for (int i = 0; rows && i < rows->size(); ++i) {
    const likelihood::ParameterSpecification& parameter = rows->parameter_at(i);
    if (has(settled, i)) continue;
    if (!parameter.choices.empty()) {
      settled.push_back(i);
    } else if (parameter.whole) {
      whole.push_back(i);
    } else if (parameter.kinked) {
      kinked.push_back(i);
    }
  }
}

void Sheet::set_top(const estimate::Estimate& estimate) {
  value = estimate.value, top = estimate.parameters, origin_ = estimate.start;
  has_top = true;
  classify();
  is_regular = whole.empty();
  for (int i : estimate.held) {
    if (has(settled, i)) continue;
    is_regular = false;
    const likelihood::Coordinate& range = likelihood->coordinate(i);
    const bool is_blamed = std::ranges::count(estimate.culprits, i, &estimate::Culprit::parameter) > 0;
    if (top[i] == range.lower || top[i] == range.upper) {
      on_edge.push_back(i);
    } else if (top[i] != range.least && top[i] != range.most && !has(kinked, i) && !has(whole, i)) {
      // What is held and no culprit is at a kink that nobody declared. A limit's estimate names no culprits.
      (rows && !is_blamed && estimate.limits.empty() ? kinked : on_edge).push_back(i);
    }
  }
}

void Sheet::set_approach(const Vector& parameters, double supremum) {
  value = supremum, top = parameters;
  has_top = is_regular = false;
  classify();
}

const optimize::Evaluation& Sheet::anchor_at_top(Vector& x) {
  likelihood->anchor_at(top, true, x);
  if (!knows_hessian_) optimize::Held(*likelihood, settled).evaluate(x, Order::hessian, at_top_);
  knows_hessian_ = true;
  return at_top_;
}

// Leaves the edge by as much as costs a little: nearer to it, the coordinate would have no slope to follow.
void Sheet::step_inside(Vector& x, int i) {
  const double edge = x[i], before = value_at(*likelihood, x);
  const auto loss = [&] { return before - value_at(*likelihood, x); };
  const bool has_origin = origin_.size() == x.size() && std::isfinite(origin_[i]);
  x[i] = std::isfinite(edge) && has_origin ? likelihood->coordinate(i).locate(origin_[i]) : 0;
  if (!std::isfinite(x[i])) x[i] = 0;
  const double outward = edge > x[i] ? 1 : -1, first = x[i];
  for (int round = 0; round < 400 && std::isinf(edge) && loss() < 0.02; ++round) x[i] -= outward * 2;
  if (std::abs(x[i] - first) > 100 && !(std::abs(loss()) < 10 && loss() >= 0.02)) x[i] = first;
  for (int round = 0; round < 800 && !(loss() < 0.5); ++round) {
    const double step = likelihood->axis(i).unit_free ? 1 : INFINITY;
    x[i] += outward * std::min(step, std::abs(edge - x[i]) / 2);
  }
}

// By values alone, for a coordinate whose curvature says nothing.
double Sheet::width(Vector x, int i) {
  const double centre = x[i], here = value_at(*likelihood, x);
  const auto is_wide = [&](double step) {
    double loss = 0;
    for (double side : {step, -step}) {
      x[i] = std::clamp(centre + side, likelihood->axis(i).lower, likelihood->axis(i).upper);
      loss += here - value_at(*likelihood, x);
    }
    return !(loss < 1);
  };
  const double first = centre == 0 ? 1 : std::abs(centre) / 16;
  double step = first;
  for (int round = 0; round < 40; ++round, step *= 3) {
    if (!is_wide(step)) continue;
    for (int back = 0; back < 200 && is_wide(step); ++back) step /= 3;
    return 2 * step;
  }
  return first;
}

// A wall shows in a slope that leads straight out of the support.
void Sheet::leave_wall(Vector& x, const optimize::Evaluation& at) {
  for (int i : kinked) {
    const double step = 0.5 / at.gradient[i], centre = x[i];
    if (!std::isfinite(step) || !std::isfinite(centre)) continue;
    x[i] = centre + 1e-6 * step + std::copysign(4 * likelihood->resolution(x, i), step);
    const bool is_wall = !(value_at(*likelihood, x) > -INFINITY);
    x[i] = is_wall ? centre - step : centre;
    is_at_wall_ |= is_wall;
  }
}

const std::vector<Vector>& Sheet::other_starts() {
  if (knows_others_) return other_starts_;
  knows_others_ = true;
  other_starts_ = approaches;
  if (rules > 1 || (rules == 1 && !approaches.empty())) {
    const auto values = rows->run(likelihood::RowModel::kStarts);
    for (int k = 0; k < rules; ++k) other_starts_.emplace_back(values.segment(k * top.size(), top.size()));
  }
  for (Vector& other : other_starts_) {
    other = other.array().isFinite().select(other, start());
    for (int i : settled) other[i] = top[i];
  }
  if (!has_top) std::erase(other_starts_, top);
  return other_starts_;
}

const Vector& Sheet::start() {
  if (knows_start_) return start_;
  knows_start_ = true;
  Vector& x = start_x_;
  likelihood->anchor_at(top, has_top, x);
  for (int i : on_edge) step_inside(x, i);
  optimize::Evaluation at;
  if (!kinked.empty()) {
    likelihood->evaluate(x, Order::gradient, at);
    leave_wall(x, at);
  }
  likelihood->parameters(x, start_);
  likelihood->anchor_at(start_, true, x);
  likelihood->evaluate(x, Order::hessian, at);
  widths_.setZero(x.size());
  for (int i = 0; i < x.size(); ++i) {
    if (has(settled, i) || !std::isfinite(x[i])) continue;
    const double deviation = 1 / std::max(std::sqrt(std::abs(at.hessian(i, i))), std::abs(at.gradient[i]));
    widths_[i] = has(kinked, i) || !(deviation > 0 && deviation < INFINITY) ? width(x, i) : deviation;
  }
  return start_;
}

void Sheet::deviations(const Vector& x, const optimize::Evaluation& at, Vector& out) {
  out.resize(x.size());
  for (int i = 0; i < x.size(); ++i) {
    const double most = likelihood->axis(i).unit_free ? 1 : widths_[i] + std::abs(x[i] - start_x_[i]);
    const double deviation = has(kinked, i) ? widths_[i] : 1 / std::sqrt(std::abs(at.hessian(i, i)));
    out[i] = has(settled, i) || !std::isfinite(x[i]) ? 0 : deviation > 0 ? std::min(deviation, most) : most;
  }
}

std::optional<double> Sheet::range_end(estimate::DerivedEvaluator& function, int direction) {
  Vector x;
  likelihood->anchor_at(start(), true, x);
  function.move_to(x, Order::gradient);
  const auto slopes = function.jacobian().row(0);
  if (!function.derived().is_linear() || (slopes.array() != 0).count() != 1) return {};
  Eigen::Index i;
  slopes.cwiseAbs().maxCoeff(&i);
  const likelihood::Coordinate& range = likelihood->coordinate(static_cast<int>(i));
  const double before = function.values()[0], from = range.value(x[i]), rate = slopes[i] / range.rate(from);
  if (std::ranges::count(angles, i, &estimate::Angle::coordinate) > 0) {
    return before + direction * std::abs(rate) * std::numbers::pi;
  }
  x[i] = slopes[i] * direction * INFINITY;
  function.move_to(x, Order::value);
  // The estimates of a mixture change places on the way.
  const double end = function.values()[0], straight = before + rate * (range.value(x[i]) - from);
  const bool is_straight = end == straight || std::abs(end - straight) < 1e-9 * std::abs(end - before);
  return is_straight ? std::optional(end) : std::nullopt;
}

bool Sheet::has_equalities() const {
  return constraints && std::ranges::count(constraints->is_inequality, false) > 0;
}

bool Sheet::allows(const Vector& x) const {
  for (int i = 0; i < x.size(); ++i) {
    if (x[i] < likelihood->axis(i).lower || x[i] > likelihood->axis(i).upper) return false;
  }
  if (!constraints) return true;
  estimate::DerivedEvaluator function(constraints->function, *likelihood);
  function.move_to(x, Order::value);
  for (int j = 0; j < function.values().size(); ++j) {
    if (constraints->is_inequality[j] && !(function.values()[j] >= 0)) return false;
  }
  return true;
}

double spread_of(const estimate::DerivedEvaluator& function, const Vector& deviations) {
  double spread = 0;
  for (int i = 0; i < deviations.size(); ++i) {
    if (deviations[i] > 0) spread = std::hypot(spread, function.jacobian()(0, i) * deviations[i]);
  }
  return spread;
}

}  // namespace wilks::inference
