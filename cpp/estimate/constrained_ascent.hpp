#pragma once

#include "estimate/ascent.hpp"

namespace wilks::estimate {

// Ascent::run for a procedure that has constraints.
void ascend_constrained(likelihood::Likelihood& likelihood, const Vector& start, const AscentOptions& options,
                        Estimate& out);

}  // namespace wilks::estimate
