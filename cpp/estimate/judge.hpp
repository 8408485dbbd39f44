// What it means that a search has stopped where it has.
#pragma once

#include <optional>

#include "estimate/estimate.hpp"
#include "estimate/trail.hpp"

namespace wilks::estimate {

// A verdict, whose culprits go into `out`; or nothing, if the search is to go on with other coordinates held.
std::optional<Status> judge(optimize::Stop stop, Trail& trail, Estimate& out);

}  // namespace wilks::estimate
