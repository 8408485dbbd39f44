#include "multivariate/sample.hpp"

#include <limits>

#include "design/excerpt.hpp"
#include "watch/watch.hpp"

namespace wilks::multivariate {
namespace {

using engine::Type;

double median(std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Whether the column continues the matrix, whose second column sets its stride.
bool extend(kernels::StridedMatrix& matrix, const engine::Column& column) {
  const auto offset =
      reinterpret_cast<std::intptr_t>(column.data) - reinterpret_cast<std::intptr_t>(matrix.data);
  if (column.stride != matrix.row_stride || (column.type == Type::f32) != matrix.single) return false;
  if (matrix.columns == 1) matrix.column_stride = offset;
  if (offset != matrix.columns * matrix.column_stride) return false;
  ++matrix.columns;
  return true;
}

}  // namespace

Sample::Sample(engine::Table table, bool marginalize, int threads)
    : origin(Vector::Zero(std::ssize(table.columns) - (table.weights >= 0))),
      table_(std::move(table)),
      marginalize_(marginalize),
      threads_(engine::thread_count(threads)) {
  for (int j = 0; j < dimension(); ++j) {
    const engine::Column& column = table_.columns[j];
    const bool follows_run = !runs_.empty() && runs_.back().first + runs_.back().matrix.columns == j;
    if (column.type != Type::f64 && column.type != Type::f32) {
      converted_columns_.push_back(j);
    } else if (!follows_run || !extend(runs_.back().matrix, column)) {
      runs_.push_back({j, {column.data, column.stride, 0, 1, column.type == Type::f32}});
    }
  }
}

Vector Sample::precisions() const {
  return Vector::NullaryExpr(dimension(), [&](Eigen::Index j) {
    const Type type = std::min(table_.columns[j].type, in_other_byte_order(table_.columns[j].type));
    return type == Type::f16 ? 0x1p-10 : type == Type::f32 ? 0x1p-23 : 0x1p-52;
  });
}

void Sample::read(std::int64_t first, int n, const Panel& out) const {
  for (Run run : runs_) {
    run.matrix.data += first * run.matrix.row_stride;
    kernels::matrix_kernels().pack(out.pointers(run.first), run.matrix, origin.data() + run.first, n);
  }
  for (int j : converted_columns_) {
    table_.columns[j].read(first, n, out[j]);
    out.column(j, n) -= origin[j];
  }
}

RowBlock::RowBlock(const Sample& sample)
    : sample_(sample), values_(sample.dimension(), sample.table().rows), weights_(1, sample.table().rows) {
  std::fill_n(weights_[0], std::min<std::int64_t>(sample.table().rows, engine::kBlockRows), 1.0);
}

int RowBlock::load(std::int64_t index) {
  watch::tick();
  const engine::Table& table = sample_.table();
  const std::int64_t first = index * engine::kBlockRows;
  const int n = static_cast<int>(std::min<std::int64_t>(engine::kBlockRows, table.rows - first));
  first_ = first, origins_.clear();
  sample_.read(first, n, values_);
  if (table.weights >= 0) {
    table.columns[table.weights].read(first, n, weights_[0]);
    if (!(weights_.column(0, n) > 0).all()) return drop_rows(n);
  }
  return table.omit_missing && may_omit_rows(n) ? drop_rows(n) : n;
}

// May say yes wrongly, which only costs time.
bool RowBlock::may_omit_rows(int n) const {
  if (!sample_.marginalizes()) {
    return std::any_of(values_.pointers(), values_.pointers(values_.count()),
                       [&](const double* column) { return std::isnan(sum(column, n)); });
  }
  // The rows that have had no value so far; a few columns usually leave none.
  double empty[engine::kBlockRows], missing[engine::kBlockRows];
  std::ranges::fill(empty, 1.0);
  for (int j = 0; j < values_.count(); ++j) {
    operations().not_equal(missing, values_[j], values_[j], n);
    operations().multiply(empty, empty, missing, n);
    if (sum(empty, n) == 0) return false;
  }
  return true;
}

bool RowBlock::is_omitted(int i) const {
  if (!sample_.table().omit_missing) return false;
  return sample_.marginalizes() ? values_.row(i).array().isNaN().all() : values_.row(i).hasNaN();
}

int RowBlock::drop_rows(int n) {
  int kept = 0;
  for (int i = 0; i < n; ++i) {
    if (!(weights_[0][i] > 0) || is_omitted(i)) continue;
    origins_.push_back(first_ + i);
    values_.row(kept) = values_.row(i);
    weights_[0][kept++] = weights_[0][i];
  }
  return kept;
}

Vector place_origin(Sample& sample, std::size_t count) {
  if (sample.table().remote) {
    const std::int64_t size = std::min<std::int64_t>(sample.table().rows, kManyValues);
    const design::Excerpt excerpt(sample.table(), {}, size, size, 1);
    Sample few(excerpt.table(), sample.marginalizes(), 1);
    const Vector deviations = place_origin(few, count);
    sample.origin = few.origin;
    return deviations;
  }
  const int d = sample.dimension();
  sample.origin.setZero();
  const std::int64_t blocks = sample.table().blocks();
  const std::int64_t step = std::max<std::int64_t>(1, blocks / (count / engine::kBlockRows + 1));
  std::vector<std::vector<double>> found(d);
  for (std::vector<double>& values : found) values.reserve(std::min<std::size_t>(count, sample.table().rows));
  const auto is_full = [&](const std::vector<double>& values) { return values.size() == count; };
  RowBlock block(sample);
  for (std::int64_t offset = 0; offset < step; ++offset) {
    for (std::int64_t k = offset; k < blocks && !std::ranges::all_of(found, is_full); k += step) {
      const int n = block.load(k);
      for (int j = 0; j < d; ++j) {
        for (int i = 0; i < n && !is_full(found[j]); ++i) {
          if (std::isfinite(block.values()[j][i])) found[j].push_back(block.values()[j][i]);
        }
      }
    }
  }
  Vector deviations(d);
  for (int j = 0; j < d; ++j) {
    sample.origin[j] = median(found[j]);
    for (double& value : found[j]) value = std::abs(value - sample.origin[j]);
    deviations[j] = median(found[j]);
  }
  return deviations;
}

std::int64_t chunk_count(std::int64_t blocks, std::int64_t size) {
  constexpr std::int64_t kMostChunks = 32, kMostNumbers = 1 << 21, kLeastWork = 2048;
  const std::int64_t cost = size + 64;
  return std::max<std::int64_t>(
      1, std::min({kMostChunks, blocks, kMostNumbers / cost, blocks * cost / kLeastWork}));
}

}  // namespace wilks::multivariate
