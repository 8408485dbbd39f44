// The covariances of an estimate, whatever the kind of likelihood.
#pragma once

#include <cstdint>

#include "estimate/subject.hpp"

namespace wilks::inference {

enum class Covariance { observed, expected, outer_product, sandwich, clustered };

// The estimate with errors and correlations of that kind. The procedure is that of its fit. `clusters` is for
// the last kind: a key for each row, which is negative without a cluster and else less than the rows' number.
// Throws std::invalid_argument if the model has no such covariance, and std::domain_error if it fails here.
estimate::Estimate with_covariance(estimate::Subject& subject, estimate::Estimate estimate,
                                   const estimate::Procedure& procedure, Covariance kind,
                                   std::span<const std::int64_t> clusters = {});

}  // namespace wilks::inference
