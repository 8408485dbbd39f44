// Starts for a model that has no starting rule, or whose rule has failed.
#pragma once

#include "estimate/estimate.hpp"
#include "likelihood/row_likelihood.hpp"

namespace wilks::estimate {

// Up to `count` combinations of each parameter's guesses with a finite likelihood, the best first.
// Entries of `given` that are not NaN take the place of their parameter's guesses.
std::vector<Vector> best_guesses(likelihood::RowLikelihood& likelihood,
                                 const likelihood::Specification& model, const Vector& given,
                                 std::size_t count);

}  // namespace wilks::estimate
