#include "estimate/trail.hpp"

#include "estimate/rounding.hpp"
#include "optimize/held.hpp"

namespace wilks::estimate {

using likelihood::Edge;
using optimize::Order;

void Trail::begin(likelihood::Likelihood& of, const Vector& start, bool from_maximum,
                  const std::vector<int>& kinked) {
  likelihood = &of;
  of.anchor_at(start, from_maximum, search.x);
  search.iterations = search.passes = 0;
  search.typical.resize(0);
  search.step.setZero(of.size());
  start_x = reported_x = search.x;
  holds.assign(of.size(), Hold::free);
  held.clear();
  for (int i : kinked) hold(i, Hold::exact, search.x[i]);
  for (int i = 0; i < size(); ++i) {
    if (std::isinf(search.x[i]) && is_free(i)) hold_at_end(i, search.x[i]);
  }
}

bool Trail::evaluate(Order order) {
  optimize::Held(*likelihood, held).evaluate(search.x, order, search.at);
  ++search.passes;
  return search.at.is_finite(order);
}

Edge Trail::edge_towards(int i, double direction) const {
  const likelihood::Coordinate& coordinate = likelihood->coordinate(i);
  return direction < 0 ? coordinate.lower_edge : coordinate.upper_edge;
}

void Trail::hold(int i, Hold why, double reported) {
  holds[i] = why;
  held.push_back(i);
  reported_x[i] = reported;
}

void Trail::hold_at_end(int i, double direction) {
  hold(i, edge_towards(i, direction) == Edge::support ? Hold::exact : Hold::edge,
       std::copysign(INFINITY, direction));
}

void Trail::hold_at_bound() {
  const int i = search.bound;
  search.x[i] = search.step[i] > 0 ? likelihood->axis(i).upper : likelihood->axis(i).lower;
  hold(i, Hold::bound, search.x[i]);
}

// Frees the first coordinate whose slope points away from its bound.
bool Trail::release_a_bound() {
  if (!has(Hold::bound)) return false;
  optimize::Evaluation at;
  likelihood->evaluate(search.x, Order::hessian, at);
  for (int i : held) {
    const double inward = search.x[i] == likelihood->axis(i).lower ? at.gradient[i] : -at.gradient[i];
    if (holds[i] == Hold::bound && inward > 1e-6 * std::sqrt(std::abs(at.hessian(i, i)))) {
      holds[i] = Hold::free;
      std::erase(held, int{i});
      return true;
    }
  }
  return false;
}

// Far from zero, the gap to the nearest observation runs out of digits before the search is seen to drift.
bool Trail::reach_the_support() {
  for (int i = 0; i < likelihood->size(); ++i) {
    const likelihood::Coordinate& coordinate = likelihood->coordinate(i);
    const bool is_upper = coordinate.upper_edge == Edge::support;
    if (!is_free(i) || !(is_upper || coordinate.lower_edge == Edge::support)) continue;
    if (likelihood->resolution(search.x, i) < 1e-3) continue;
    Vector x = search.x;
    x[i] = is_upper ? INFINITY : -INFINITY;
    optimize::Evaluation at;
    likelihood->evaluate(x, Order::value, at);
    if (!std::isfinite(at.value) || at.value < search.at.value) continue;
    hold(i, Hold::exact, search.x[i] = x[i]);
    return true;
  }
  return false;
}

// Holds a coordinate that has drifted into rounding at the last point where its slope could be trusted.
bool Trail::stop_short_of_rounding() {
  for (int i = 0; i < size(); ++i) {
    const double way = travelled(i);
    if (!is_free(i) || edge_towards(i, way) != Edge::space || std::abs(way) < 2) continue;
    const bool is_weak = std::abs(search.at.hessian(i, i)) < 1e-3 * likelihood->observations();
    if ((is_weak || std::abs(way) > 8) && retreat_from_rounding(*likelihood, search.x, i, start_x[i])) {
      hold(i, Hold::rounding, std::copysign(INFINITY, way));
      return true;
    }
  }
  return false;
}

}  // namespace wilks::estimate
