#include "likelihood/leverages.hpp"

namespace wilks::likelihood {

Leverages::Leverages(const RowModel& model, Predictors& predictors, Matrix covariance)
    : model_(model), predictors_(predictors), covariance_(std::move(covariance)) {
  predictors.to_multipliers(covariance_);
  covariance_.transposeInPlace();
  predictors.to_multipliers(covariance_);
}

void Leverages::predict(const engine::Block& block, double* const* out) {
  predictors_.predict(block, out);
  const std::vector<design::Rows>& rows = predictors_.rows_of(block);
  out += rows.size();
  for (int i = 0; i < model_.size(); ++i) {
    for (int j = 0; j <= i; ++j) {
      const int left = model_.design_of(i), right = model_.design_of(j);
      if (left < 0 && right < 0) continue;
      if (left < 0) {
        with_number(j, i, rows[right], *out);
      } else if (right < 0) {
        with_number(i, j, rows[left], *out);
      } else {
        with_predictor(i, j, rows[left], rows[right], *out);
      }
      engine::pad(*out++, block.rows());
    }
  }
}

// Parameter i is a predictor, and j is not.
void Leverages::with_number(int i, int j, const design::Rows& rows, double* out) const {
  const double* const column = &covariance_(predictors_.first(i), predictors_.first(j));
  const int dense = rows.dense().count;
  kernels::matrix_kernels().multiply(&out, 1, rows.dense(), column, 0, kernels::Shape::full, rows.count());
  for (int row = 0; predictors_.width(i) > dense && row < rows.count(); ++row) {
    rows.for_entries(row, [&](int k, double value) { out[row] += value * column[dense + k]; });
  }
}

void Leverages::with_predictor(int i, int j, const design::Rows& left, const design::Rows& right,
                               double* out) const {
  static const kernels::Map multiply_add = kernels::find_map("multiply_add").by_scalars[0];
  const int n = left.count(), left_dense = left.dense().count, right_dense = right.dense().count;
  const auto part = covariance_.block(predictors_.first(i), predictors_.first(j), predictors_.width(i),
                                      predictors_.width(j));
  const bool left_is_sparse = part.rows() > left_dense, right_is_sparse = part.cols() > right_dense;
  std::fill_n(out, engine::kBlockRows, 0.0);

  constexpr int kWidth = 8;  // columns of the product at a time, which stay in cache
  alignas(64) double storage[kWidth][engine::kRegisterStride];
  double* mixed[kWidth];
  for (int k = 0; k < kWidth; ++k) mixed[k] = storage[k];
  for (int first = 0; first < right_dense; first += kWidth) {
    const int count = std::min(kWidth, right_dense - first);
    kernels::matrix_kernels().multiply(mixed, count, left.dense(), part.col(first).data(), covariance_.rows(),
                                       kernels::Shape::full, n);
    for (int row = 0; left_is_sparse && row < n; ++row) {
      left.for_entries(row, [&](int a, double value) {
        for (int k = 0; k < count; ++k) mixed[k][row] += value * part(left_dense + a, first + k);
      });
    }
    for (int k = 0; k < count; ++k) multiply_add(out, mixed[k], right.dense().data[first + k], out, n);
  }

  for (int row = 0; right_is_sparse && row < n; ++row) {
    right.for_entries(row, [&](int b, double second) {
      const auto column = part.col(right_dense + b);
      double total = 0;
      for (int a = 0; a < left_dense; ++a) total += left.dense().data[a][row] * column[a];
      if (left_is_sparse)
        left.for_entries(row, [&](int a, double one) { total += one * column[left_dense + a]; });
      out[row] += second * total;
    });
  }
}

}  // namespace wilks::likelihood
