// The likelihood is zero far from the estimate, so its search starts where the equations' means are least.
#pragma once

#include "empirical/dual.hpp"

namespace wilks::empirical {

// Moves x by Gauss-Newton steps. With `one_by_one`, each equation is first solved for the parameter of its
// own position, which finds a location before the spread that is measured from it.
void match_moments(Dual& dual, Vector& x, bool one_by_one);

}  // namespace wilks::empirical
