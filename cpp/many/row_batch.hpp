// A row model on many groups.
#pragma once

#include "estimate/estimator.hpp"
#include "many/batch.hpp"
#include "many/group_design.hpp"

namespace wilks::many {

// Of one design in one group: the places of the columns that it has, and for each factor, the levels.
using Levels = std::pair<std::vector<int>, std::vector<std::vector<int>>>;

class RowBatch : public Batch {
 public:
  using Batch::Batch;

  std::unique_ptr<Worker> worker() const final;

  // Of a start, which has all coefficients of a linear predictor in its place, and NaN for what is open.
  int start_size() const;

  // The distinct ways in which the groups with a form of 0 have their designs' levels. Each form becomes its
  // group's position among them.
  std::vector<std::vector<Levels>> find_forms(std::int32_t* form_of) const;

  // With the constraints on the estimates that the group has. Nothing if they need another.
  std::optional<estimate::Procedure> procedure_of(std::int64_t group) const;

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
