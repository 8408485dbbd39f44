// Making a fitter costs as much as a small fit, so each thread keeps the last one that it used.
#pragma once

#include "estimate/fitter.hpp"

namespace wilks::estimate {

// Fitter::fit, for a caller that has no fitter.
Estimate fit_once(const std::shared_ptr<Estimator>& estimator, const likelihood::Data& data,
                  const FitOptions& options);

}  // namespace wilks::estimate
