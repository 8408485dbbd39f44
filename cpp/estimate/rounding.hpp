// Tells a likelihood's shape from the rounding in its formula, which a search may take for a maximum.
#pragma once

#include "likelihood/likelihood.hpp"
#include "optimize/search.hpp"

namespace wilks::estimate {

// Whether coordinate i cancels out of the formula, alone or with others, so that its variance is rounding.
bool has_no_effect(likelihood::Likelihood& objective, const optimize::Search& search,
                   const optimize::Matrix& covariance, int i);

// A textbook formula runs out of digits on the way to a limit, as the t's does when df grows. If that has
// happened to the unit-free coordinate i, moves it back towards `start` until its slope means something
// again, and returns true.
bool retreat_from_rounding(optimize::Objective& objective, optimize::Vector& x, int i, double start);

}  // namespace wilks::estimate
