#pragma once

#include "estimate/fitter.hpp"

namespace wilks::inference {

// The bias of the reported estimates to order 1 / n (Cox and Snell, 1968), at a regular maximum without a
// prior. The procedure is that of its fit. Throws as `with_covariance` does.
optimize::Vector cox_snell_bias(estimate::Fitter& subject, const estimate::Estimate& estimate,
                                const estimate::Procedure& procedure);

}  // namespace wilks::inference
