// A multivariate model on many groups.
#pragma once

#include "many/batch.hpp"
#include "multivariate/subject.hpp"

namespace wilks::many {

class SampleBatch : public Batch {
 public:
  using Batch::Batch;

  std::unique_ptr<Worker> worker() const final;

  multivariate::Model model;
  std::vector<Field> columns;  // with the weights last, if there are any
  bool has_weights = false;
  bool omit_missing = false;
  double trials = NAN;                  // the total that each row must have, if any
  const double* warm_starts = nullptr;  // the estimates of each group, or NaN
};

}  // namespace wilks::many
