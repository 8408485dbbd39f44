#pragma once

#include "estimate/estimate.hpp"
#include "estimate/procedure.hpp"
#include "likelihood/black_box.hpp"

namespace wilks::estimate {

// From the box's start to a verdict. Without a term for each observation, their number is NaN.
Estimate maximize(likelihood::BlackBox& box, const Procedure& procedure);

}  // namespace wilks::estimate
