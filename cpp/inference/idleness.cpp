#include "inference/idleness.hpp"

#include <algorithm>

namespace wilks::inference {

bool holds_idle_parameter(estimate::Subject& subject, const estimate::Estimate& estimate) {
  likelihood::Likelihood& likelihood = subject.likelihood(estimate.limits);
  const auto is_level_at = [&](int i, double value) {
    optimize::Vector parameters = estimate.parameters, x;
    optimize::Evaluation at;
    parameters[i] = value;
    likelihood.anchor_at(parameters, true, x);
    likelihood.evaluate(x, optimize::Order::value, at);
    return std::abs(at.value - estimate.value) < 1e-7 + 1e-12 * std::abs(estimate.value);
  };
  return std::ranges::any_of(estimate.held, [&](int i) {
    const likelihood::Coordinate& range = likelihood.coordinate(i);
    const double low = range.lowest(), high = range.highest();
    if (std::isfinite(high - low))
      return is_level_at(i, (low + high) / 2) && is_level_at(i, 0.7 * low + 0.3 * high);
    // Its units are unknown.
    const double from = estimate.parameters[i],
                 step = std::max(1.0, std::abs(from)) * (std::isfinite(high) ? -1 : 1);
    const double end = std::isfinite(high) ? high : std::isfinite(low) ? low : from;
    return is_level_at(i, end + step) && is_level_at(i, end + 1e15 * step) &&
           is_level_at(i, end + std::copysign(1e-3, step));
  });
}

}  // namespace wilks::inference
