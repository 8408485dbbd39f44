#include "estimate/flatness.hpp"

namespace wilks::estimate {

using optimize::Order;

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
