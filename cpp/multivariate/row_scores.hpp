// Sums of the scores that write(block, rows, panel) puts into a panel's rows. It may overwrite the block.
#pragma once

#include "likelihood/cluster_sums.hpp"
#include "multivariate/sample.hpp"

namespace wilks::multivariate {

template <class Write>
Matrix sum_score_products(const Sample& sample, int size, Write write) {
  const auto add = [&](Matrix& sums, const RowBlock& block, int n, const Panel& scores) {
    write(block, n, scores);
    kernels::matrix_kernels().add_gram(sums.data(), size, scores.columns(), block.weights_or_null(), n);
  };
  return sum_rows<Matrix>(sample, Matrix::Zero(size, size), size, add)
      .template selfadjointView<Eigen::Lower>();
}

template <class Write>
void add_to_clusters(const Sample& sample, likelihood::ClusterSums& sums, Write write) {
  sums.expect_rows(sample.table().rows);
  RowBlock block(sample);
  const Panel scores(static_cast<int>(sums.scores.rows()), sample.table().rows);
  for (std::int64_t index = 0; index < sample.table().blocks(); ++index) {
    const int n = block.load(index);
    if (n > 0) write(block, n, scores);
    for (int i = 0; i < n; ++i) {
      if (double* const to = sums.admit(block.origin(i), block.weights()[i])) {
        Eigen::Map<Vector>(to, scores.count()) += block.weights()[i] * scores.row(i);
      }
    }
  }
}

}  // namespace wilks::multivariate
