// The classical optimisers, by name.
#pragma once

#include "optimize/search.hpp"

namespace wilks::optimize {

enum class Method { automatic, newton, scoring, bhhh, bfgs, dfp, lbfgs, gradient };

// Runs a method other than Newton's from `search.x`, where `search.at` holds a finite gradient, until it can
// gain no more. It gives no verdict: only Stop::bound and Stop::halted mean anything to the caller.
Stop iterate(Method method, Objective& objective, Search& search, const Observer& observer);

}  // namespace wilks::optimize
