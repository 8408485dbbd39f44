// Likelihoods by the distinct numbers of their free parameters, for samplers and other optimisers.
// Those are the lower triangle of a matrix, column by column, and all probabilities but the last.
#pragma once

#include <memory>

#include "multivariate/fit.hpp"

namespace wilks::multivariate {

class Natural {
 public:
  // Every slot of the family, each with a valid value.
  using Point = std::vector<Slot>;

  virtual ~Natural() = default;
  virtual optimize::Evaluation evaluate(const Point& point, optimize::Order order) const = 0;
  virtual Matrix expected_information(const Point& point) const = 0;

  // A column for each row that counts.
  virtual Matrix scores(const Point& point) const = 0;
};

// Null if the rows are invalid. The sample must outlive the result.
std::unique_ptr<Natural> natural_normal(Sample& sample, const std::vector<Slot>& slots);
std::unique_ptr<Natural> natural_student(Sample& sample, const std::vector<Slot>& slots);
std::unique_ptr<Natural> natural_dirichlet(Sample& sample, const std::vector<Slot>& slots);
std::unique_ptr<Natural> natural_multinomial(Sample& sample, const std::vector<Slot>& slots);

// A column of `count` numbers for each row, which write(block, rows, panel) puts into the panel's rows.
template <class Write>
Matrix collect_rows(const Sample& sample, int count, Write write) {
  Matrix all(count, sample.table().rows);
  Eigen::Index filled = 0;
  RowBlock block(sample);
  const Panel panel(count, sample.table().rows);
  for (std::int64_t index = 0; index < sample.table().blocks(); ++index) {
    const int n = block.load(index);
    if (n > 0) write(block, n, panel);
    for (int i = 0; i < n; ++i) all.col(filled++) = panel.row(i);
  }
  all.conservativeResize(count, filled);
  return all;
}

}  // namespace wilks::multivariate
