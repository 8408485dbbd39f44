#include "estimate/subject.hpp"

namespace wilks::estimate {

bool is_current(Subject& subject, const Estimate& estimate) {
  likelihood::Likelihood& likelihood = subject.likelihood(estimate.limits);
  if (likelihood.size() != estimate.parameters.size()) return false;
  Vector x;
  optimize::Evaluation at;
  likelihood.anchor_at(estimate.parameters, true, x);
  likelihood.evaluate(x, optimize::Order::value, at);
  const double scale = std::abs(estimate.value) + likelihood.observations();
  double excess = std::abs(at.value - estimate.value + estimate.unreached) - 1e-10 * scale;
  if (!(excess > 0)) return excess <= 0;
  // Far from zero, the rounding of a location moves each row's term by as much times its score.
  likelihood.evaluate(x, optimize::Order::hessian, at);
  for (int i = 0; i < x.size(); ++i) {
    const double blur =
        likelihood.resolution(x, i) * std::sqrt(-at.hessian(i, i) * likelihood.observations());
    if (std::isfinite(blur)) excess -= blur;
  }
  return excess <= 0;
}

}  // namespace wilks::estimate
