#pragma once

#include "estimate/subject.hpp"

namespace wilks::inference {

// Whether a parameter that rests on an edge or a bound could be anywhere else as well. A search, which judges
// only the others by their curvature, takes such a ridge for a maximum.
bool holds_idle_parameter(estimate::Subject& subject, const estimate::Estimate& estimate);

}  // namespace wilks::inference
