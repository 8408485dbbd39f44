// New data for a multivariate model.
#pragma once

#include "inference/reweighting.hpp"
#include "multivariate/subject.hpp"

namespace wilks::inference {

class SampleResampling final : public Resampling {
 public:
  // Writes a replicate's columns, one after another.
  using Draw = std::function<void(sampling::Random&, std::vector<double>&)>;

  // The rows stay as they are in `table`, whose arrays the caller keeps alive, and get new weights.
  SampleResampling(multivariate::Model model, multivariate::Result original, engine::Table table,
                   Reweighting reweighting);

  // Draws `columns` columns.
  SampleResampling(multivariate::Model model, multivariate::Result original, int columns, Draw draw);

  std::unique_ptr<Seat> seat() const override;

 private:
  class Own;
  multivariate::Model model_;
  multivariate::Result original_;
  engine::Table kept_;  // the columns that are not drawn
  int drawn_;
  Draw draw_;
};

// The values at the places `missing`, counted column by column, are NaN.
SampleResampling::Draw elliptical_rows(multivariate::Ellipse ellipse, std::int64_t rows,
                                       std::vector<std::int64_t> missing);
SampleResampling::Draw dirichlet_rows(optimize::Vector alpha, std::int64_t rows);

// One row, since the estimates depend only on the sums of the columns.
SampleResampling::Draw pooled_counts(const std::vector<double>& p, double trials);

}  // namespace wilks::inference
