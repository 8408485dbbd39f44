#include "estimate/constraints.hpp"

#include <stdexcept>
#include <utility>

namespace wilks::estimate {

Procedure constrain(Procedure procedure, std::shared_ptr<const Constraints> further) {
  const std::shared_ptr<const Constraints> own = std::exchange(procedure.constraints, further);
  if (!own) return procedure;
  if (own->function.estimates() != further->function.estimates()) {
    throw std::invalid_argument("the constraints are on other estimates");
  }
  Formulas all = own->function.formulas();
  all.append(further->function.formulas().graph, further->function.formulas().values);
  const auto both = [](auto first, const auto& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  procedure.constraints =
      std::make_shared<Constraints>(Constraints{{all.graph, all.values, own->function.estimates()},
                                                both(own->is_inequality, further->is_inequality),
                                                both(own->labels, further->labels)});
  return procedure;
}

bool binds_any(const Constraints& constraints, likelihood::Likelihood& likelihood, const Estimate& estimate,
               const std::vector<int>& coordinates) {
  Vector x;
  likelihood.anchor_at(estimate.parameters, true, x);
  DerivedEvaluator function(constraints.function, likelihood);
  function.move_to(x, optimize::Order::gradient);
  for (int j = 0; j < constraints.size(); ++j) {
    if (constraints.is_inequality[j] && estimate.multipliers[j] == 0) continue;
    if (std::ranges::any_of(coordinates, [&](int i) { return function.jacobian()(j, i) != 0; })) return true;
  }
  return false;
}

}  // namespace wilks::estimate
