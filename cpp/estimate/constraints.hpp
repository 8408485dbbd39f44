// Equalities and inequalities on the reported estimates.
#pragma once

#include "estimate/derived.hpp"
#include "estimate/estimate.hpp"
#include "estimate/procedure.hpp"

namespace wilks::estimate {

class Constraints {
 public:
  Derived function;
  std::vector<bool> is_inequality;  // the value must be at least zero, rather than zero
  std::vector<std::string> labels;  // for messages

  int size() const { return function.size(); }
};

// The procedure with further constraints, which follow its own.
Procedure constrain(Procedure procedure, std::shared_ptr<const Constraints> further);

// Whether a constraint that binds at the estimate involves one of the coordinates.
bool binds_any(const Constraints& constraints, likelihood::Likelihood& likelihood, const Estimate& estimate,
               const std::vector<int>& coordinates);

}  // namespace wilks::estimate
