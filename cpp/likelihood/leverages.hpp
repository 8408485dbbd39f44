// The covariances of a row's predictors with each other and with the other parameters.
#pragma once

#include "likelihood/predictors.hpp"

namespace wilks::likelihood {

// Supplies the predictors, and after them one leaf for each entry of the model's triangle that involves one.
class Leverages final : public engine::PredictorSource {
 public:
  // The covariance is that of the coordinates.
  Leverages(const RowModel& model, Predictors& predictors, Matrix covariance);

  void predict(const engine::Block& block, double* const* out) override;

 private:
  void with_number(int i, int j, const design::Rows& rows, double* out) const;
  void with_predictor(int i, int j, const design::Rows& left, const design::Rows& right, double* out) const;

  const RowModel& model_;
  Predictors& predictors_;
  Matrix covariance_;  // of what multiplies the columns of a block
};

}  // namespace wilks::likelihood
