// A row model on many groups.
#pragma once

#include "estimate/estimator.hpp"
#include "many/batch.hpp"
#include "many/group_design.hpp"

namespace wilks::many {

class RowBatch : public Batch {
 public:
  using Batch::Batch;

  std::unique_ptr<Worker> worker() const final;

  // Of a start, which has all coefficients of a linear predictor in its place, and NaN for what is open.
  int start_size() const;

  // The places, among all its columns, of those that each design has in a group.
  std::vector<std::vector<int>> kept_columns(std::int64_t group) const;

  std::shared_ptr<estimate::Estimator> estimator;
  std::vector<Field> columns;
  std::vector<double> settings;
  int weights = -1;
  bool omit_missing = false;
  int never_omitted = 0;  // a NaN in one of this many first columns is invalid all the same
  std::vector<Covariates> covariates;
  bool is_rough = false;  // the likelihood is not smooth in a linear predictor

  Vector start;
  const double* warm_starts = nullptr;  // one for each group, each tried before `start`
};

}  // namespace wilks::many
