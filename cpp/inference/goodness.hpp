// The distances of a fitted row model from its data, and from replicates that it is fitted to anew.
#pragma once

#include <map>

#include "estimate/fitter.hpp"
#include "inference/distances.hpp"
#include "inference/replicates.hpp"

namespace wilks::inference {

// The probability transform of a model's rows, as the columns that Distances takes.
struct Transform {
  Transform(std::shared_ptr<estimate::Estimator> its_estimator, const graph::Graph& graph,
            const std::vector<graph::Id>& outputs);

  std::shared_ptr<estimate::Estimator> estimator;
  bool are_ranges;
  engine::Program program;
};

// By the chain of limits that leads to their model.
using Transforms = std::map<std::vector<int>, std::shared_ptr<Transform>>;

// `subject` must be a Fitter, and the transform that of the estimate's limit.
Distances::Statistics distances(estimate::Subject& subject, const estimate::Estimate& estimate,
                                const Transform& transform);

struct NullDistances {
  estimate::Matrix statistics;  // a column for each replicate; NaN without a maximum
  std::vector<estimate::Status> statuses;
};

NullDistances null_distances(const Resampling& resampling, const estimate::Estimate& original,
                             const estimate::Procedure& procedure, const Transforms& transforms,
                             const Replication& replication);

}  // namespace wilks::inference
