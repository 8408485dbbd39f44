// The sums of the scores within each of a stretch of clusters.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "optimize/objective.hpp"

namespace wilks::likelihood {

// The labels do not suit the rows. The message follows the name of their column.
struct BadClusters : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

class ClusterSums {
 public:
  // `clusters` numbers the cluster of every row, skipped or not, and is negative for a row without one.
  ClusterSums(std::span<const std::int64_t> clusters, std::int64_t first, std::int64_t count, int size)
      : scores(optimize::Matrix::Zero(size, count)),
        weights(optimize::Vector::Zero(count)),
        clusters_(clusters),
        first_(first) {}

  void expect_rows(std::int64_t rows) const {
    if (std::ssize(clusters_) == rows) return;
    throw BadClusters("has " + std::to_string(clusters_.size()) + " labels, but the fit was given " +
                      std::to_string(rows) + " rows; each needs one, even if it was omitted");
  }

  // Counts a row, and returns where its weighted scores are to be added: null for one of another stretch.
  double* admit(std::int64_t row, double weight) {
    if (clusters_[row] < 0) {
      throw BadClusters("has no label in row " + std::to_string(row) +
                        ": every row of the fit must belong to a cluster");
    }
    const std::int64_t column = clusters_[row] - first_;
    if (column < 0 || column >= weights.size()) return nullptr;
    weights[column] += weight;
    return scores.data() + column * scores.rows();
  }

  optimize::Matrix scores;  // a column for each cluster
  optimize::Vector weights;

 private:
  std::span<const std::int64_t> clusters_;
  std::int64_t first_;
};

}  // namespace wilks::likelihood
