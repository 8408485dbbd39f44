// Along a narrow, curved ridge, straight steps fall off the crest, and Newton's method crawls.
#pragma once

#include "optimize/search.hpp"

namespace wilks::optimize {

// Climbs the profile of the coordinate that the search has been moving along: after each step in it, the
// others return to the crest. `search.at` holds a finite Hessian before and after. False if the observer
// halts.
bool follow_ridge(Objective& objective, Search& search, const Observer& observer);

}  // namespace wilks::optimize
