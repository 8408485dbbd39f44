// Which equalities say something new. Curved ones show that only where they hold: a - b and a / b - 1 have
// the same gradient nowhere else.
#pragma once

#include "estimate/constraints.hpp"

namespace wilks::inference {

struct Independence {
  enum Flaw { none, contradicted, unmet, touching };  // the last reaches zero without a slope

  std::vector<int> kept;   // equalities that do not follow from earlier ones
  optimize::Vector point;  // of the estimates, that meets them all
  Flaw flaw = none;
  int culprit = -1;
};

// Searches from `point`, counting each estimate in its `scales`.
Independence find_independent(const estimate::Constraints& constraints, optimize::Vector point,
                              const optimize::Vector& scales);

}  // namespace wilks::inference
