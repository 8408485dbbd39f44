#pragma once

#include "estimate/constraints.hpp"

namespace wilks::many {

// The same constraints for a group that has only the estimates at these places. Null if they need another.
std::shared_ptr<const estimate::Constraints> narrowed(const estimate::Constraints& constraints,
                                                      std::span<const int> places);

}  // namespace wilks::many
