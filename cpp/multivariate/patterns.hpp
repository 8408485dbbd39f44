// The sufficient statistics of normal rows, for each pattern of missing values.
#pragma once

#include "multivariate/sample.hpp"

namespace wilks::multivariate {

// A weighted mean and the products about it. Each block is centred on its own mean, so nothing cancels.
struct Scatter {
  explicit Scatter(int d) : mean(Vector::Zero(d)), products(Matrix::Zero(d, d)) {}

  // Takes the panel's first columns, and overwrites them. `weights` may be null.
  void add(const Panel& values, const double* weights, int n);
  void operator+=(const Scatter& other);
  std::int64_t size() const { return products.size(); }
  bool is_usable() const;  // has rows, and products that neither overflow nor underflow
  Matrix covariance_about(const Vector& centre) const;

  std::int64_t rows = 0;
  double weight = 0;
  Vector mean;
  Matrix products;  // the lower triangle

 private:
  void merge_mean(const Vector& its_mean, double its_weight, std::int64_t its_rows);
};

// Of the sample's rows or, with a lower triangular `whitener`, of their images under it.
Scatter scatter_of(const Sample& sample, const Matrix* whitener = nullptr);

// The rows that lack the same columns, in which these statistics are zero.
struct Pattern {
  std::vector<int> missing;
  std::int64_t rows;
  double weight;
  Vector mean;
  // Times its transpose, it holds the products: the columns of their Cholesky factor that are not zero.
  Matrix spread;
};

Pattern as_pattern(const Scatter& scatter, std::vector<int> missing = {});

// Past this variance inflation, the products of the raw columns no longer give the log-likelihood in full.
inline constexpr double kIllConditioned = 1e4;

// The one pattern of complete rows. If they are ill-conditioned, a second pass recovers the lost digits.
Pattern pattern_of(const Sample& sample, const Scatter& scatter);

// Of complete or incomplete rows. None if they are not usable.
std::vector<Pattern> patterns_of(const Sample& sample);

// In order of appearance. None if a value is infinite.
std::vector<Pattern> group_by_pattern(const Sample& sample);

}  // namespace wilks::multivariate
