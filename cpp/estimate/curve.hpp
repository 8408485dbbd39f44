#pragma once

#include "likelihood/row_likelihood.hpp"

namespace wilks::estimate {

// For a normal model whose mean is a curve: moves the parameters to the least squares nearest to them.
void fit_curve(likelihood::RowLikelihood& likelihood, const likelihood::Specification& model,
               optimize::Vector& parameters);

}  // namespace wilks::estimate
