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
  return std::abs(at.value - estimate.value + estimate.unreached) <= 1e-10 * scale;
}

}  // namespace wilks::estimate
