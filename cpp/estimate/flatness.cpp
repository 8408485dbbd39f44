#include "estimate/flatness.hpp"

#include <span>

#include "optimize/held.hpp"

namespace wilks::estimate {

using optimize::Order;

namespace {

// Far along the way to an edge, the likelihood is level too.
constexpr double kNearStart = 6;

// The multiple of a step at which the value has fallen by `fall`, or a few times that. Zero if there is none.
double length_of_fall(const Trail& trail, const Vector& step, double fall) {
  optimize::Evaluation at;
  double too_short = 0, too_long = INFINITY, length = 1;
  for (int trial = 0; trial < 24; ++trial) {
    trail.likelihood->evaluate(trail.search.x + length * step, Order::value, at);
    const double fallen = trail.search.at.value - at.value;
    if (fallen >= fall && fallen < 30 * fall) return length;
    (fallen < fall ? too_short : too_long) = length;
    length = too_short == 0         ? length / 16
             : std::isinf(too_long) ? 16 * length
                                    : std::sqrt(too_short * too_long);
  }
  return 0;
}

// The highest value near x with one more coordinate held, or NaN.
double crest(const Trail& trail, const Vector& x, int leader) {
  std::vector<int> held = trail.held;
  held.push_back(leader);
  optimize::Held across(*trail.likelihood, held);
  optimize::Search search;
  search.x = x;
  across.evaluate(x, Order::hessian, search.at);
  if (!search.at.is_finite(Order::hessian)) return NAN;
  return optimize::Newton().run(across, search, nullptr, 0, false) == optimize::Stop::maximum
             ? search.at.value
             : NAN;
}

}  // namespace

bool is_on_curved_ridge(const Trail& trail, const Vector& direction) {
  const likelihood::Likelihood& likelihood = *trail.likelihood;
  const optimize::Search& search = trail.search;
  double tolerance = 1e-11 * likelihood.observations() + 1e-13 * std::abs(search.at.value);
  std::vector<std::pair<double, int>> leaders;
  for (int i = 0; i < trail.size(); ++i) {
    if (!trail.is_free(i)) continue;
    if (likelihood.is_coefficient(i)) return false;  // their ridges are straight, and a pass is dear
    if (likelihood.axis(i).unit_free && std::abs(trail.travelled(i)) > kNearStart) return false;
    tolerance += std::abs(search.at.hessian(i, i)) * std::pow(likelihood.resolution(search.x, i), 2);
    leaders.emplace_back(std::abs(direction[i]) / trail.newton.typical(i), i);
  }
  if (leaders.size() < 2 || !direction.allFinite() || direction.isZero(0)) return false;
  std::ranges::sort(leaders, std::greater{});

  const Vector step = 0.1 / leaders[0].first * direction;
  const double fall = 1e-4 * likelihood.observations(), ahead = length_of_fall(trail, step, fall);
  const double behind = ahead > 0 ? length_of_fall(trail, -step, fall) : 0;
  // Where the ridge turns back in one coordinate, another must lead.
  return behind > 0 && std::ranges::any_of(std::span(leaders).first(2), [&](const auto& leader) {
           const double here = crest(trail, search.x, leader.second);
           const auto is_level = [&](double length) {
             return std::abs(crest(trail, search.x + length * step, leader.second) - here) < tolerance;
           };
           return is_level(ahead) && is_level(-behind);
         });
}

Vector flat_way_out(const Trail& trail) {
  likelihood::Likelihood& likelihood = *trail.likelihood;
  const optimize::Search& search = trail.search;
  Vector metric(trail.size());
  for (int i = 0; i < trail.size(); ++i) metric[i] = 1 / (trail.newton.typical(i) * trail.newton.typical(i));
  for (double flatness = 1e-9; flatness < likelihood.observations(); flatness *= 100) {
    // Each damped solution shrinks the parts that have more curvature than the damping.
    optimize::Evaluation at = search.at;
    at.hessian.diagonal() -= flatness * metric;
    optimize::Curvature damped;
    damped.factor(at, likelihood.observations());
    Vector way = search.x - trail.start_x;
    for (int round = 0; round < 3; ++round) {
      way = flatness * metric.cwiseProduct(way.array().isFinite().select(way, 0).matrix());
      damped.solve_in_place(way);
    }
    for (int i = 0; i < way.size(); ++i) way[i] = likelihood.is_coefficient(i) ? way[i] : 0;
    if (way.isZero(0)) break;
    const auto holds_up = [&](double multiple) {
      likelihood.evaluate(search.x + multiple * way, Order::value, at);
      return at.value > search.at.value - 1e-3 * negligible(likelihood) - 1e-12 * std::abs(search.at.value);
    };
    for (double reach : {4, 64}) {
      const bool ahead = holds_up(reach), behind = holds_up(-reach);
      if (ahead != behind) return ahead ? way : Vector(-way);
      if (!ahead) break;
    }
  }
  return {};
}

}  // namespace wilks::estimate
