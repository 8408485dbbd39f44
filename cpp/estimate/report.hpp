// The estimates and their errors, from the end of an ascent.
#pragma once

#include "estimate/estimate.hpp"
#include "estimate/trail.hpp"

namespace wilks::estimate {

// `out` already has its status. `jacobian` is storage to reuse.
void report(const Trail& trail, Matrix& jacobian, Estimate& out);

}  // namespace wilks::estimate
