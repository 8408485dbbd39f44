#include "estimate/constraints.hpp"

namespace wilks::estimate {

void ascend_constrained(likelihood::Likelihood&, const Vector&, const AscentOptions&, Estimate&) {
  throw std::invalid_argument("constraints are not available");
}

}  // namespace wilks::estimate
