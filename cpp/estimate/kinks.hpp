// Maxima at which the likelihood has a kink or a cusp in some parameters, where Newton's method cannot end.
#pragma once

#include "estimate/ascent.hpp"
#include "likelihood/row_likelihood.hpp"

namespace wilks::estimate {

// Alternates between ascents in the smooth parameters and searches along each of `kinked`: first over the
// observations, where the kinks are, and then between them. One that ends at a kink gets no standard error.
void ascend_over_kinks(likelihood::RowLikelihood& likelihood, const std::vector<int>& kinked, Vector start,
                       AscentOptions options, Estimate& out);

}  // namespace wilks::estimate
