// Refits a model on replicates of its data.
#pragma once

#include "inference/quantity.hpp"
#include "inference/replicates.hpp"

namespace wilks::inference {

// What to record beside the estimates.
struct Wanted {
  std::vector<int> angles;  // estimates to keep within half a turn of the original ones
  std::vector<const Quantity*> quantities;
};

// A column for each replicate.
struct Refits {
  // NaN without a maximum. But a regression keeps what a flat ridge leaves alone, as when a level is absent,
  // and a coefficient that runs away is infinite.
  estimate::Matrix estimates;
  estimate::Matrix quantities;
  estimate::Matrix scores;  // at the original estimate
  std::vector<estimate::Status> statuses;
};

Refits bootstrap(const Resampling& resampling, const estimate::Estimate& original,
                 const estimate::Procedure& procedure, const Wanted& wanted, const Replication& replication);

}  // namespace wilks::inference
