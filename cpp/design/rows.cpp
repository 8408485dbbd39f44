#include "design/rows.hpp"

#include <cstring>

namespace wilks::design {
namespace {

static_assert(engine::kBlockRows <= kernels::kMaxMatrixRows);

// As the kernel that packs, for rows that do not follow each other.
template <class Number>
void gather(double* const* out, const kernels::StridedMatrix& from, const double* centres,
            const std::int64_t* rows, int n) {
  for (int j = 0; j < from.columns; ++j) {
    const char* column = from.data + j * from.column_stride;
    const std::ptrdiff_t stride = from.row_stride;
    const double centre = centres[j];
    double* const to = out[j];
    for (int i = 0; i < n; ++i) {
      Number number;
      std::memcpy(&number, column + rows[i] * stride, sizeof number);
      to[i] = number - centre;
    }
    engine::pad(to, n);
  }
}

}  // namespace

void Multipliers::set(const Design& design, const double* x) {
  dense.setZero(design.dense_count());
  for (int k = 0; k < dense.size(); ++k) {
    dense.head(k + 1) += x[design.dense_places[k]] * design.whitening.col(k).head(k + 1);
  }
  magnitude = dense.cwiseAbs().dot(design.spreads);
  for (int k = 0; design.whitened == Design::Whitened::rows && k < dense.size(); ++k) {
    dense[k] = x[design.dense_places[k]];
  }
  sparse.resize(design.sparse_count());
  double largest = 0;
  for (int j = 0; j < sparse.size(); ++j) {
    sparse[j] = design.sparse_scales[j] * x[design.sparse_places[j]];
    largest = std::max(largest, std::abs(x[design.sparse_places[j]]));
  }
  magnitude += largest;
}

Rows::Rows(const Design& design)
    : design_(design), storage_(design.dense_count() * (design.whitened == Design::Whitened::rows ? 2 : 1)) {
  const int count = design.dense_count(),
            first_whitened = design.whitened == Design::Whitened::rows ? count : 0;
  for (int j = 0; j < count; ++j) {
    packed_.push_back(storage_[design.packed_as[j]]);
    centres_.push_back(design.centres[design.packed_as[j]]);
    centred_.push_back(storage_[j]);
    columns_.push_back(storage_[first_whitened + j]);
  }
}

void Rows::load(const engine::Block& block) {
  const kernels::MatrixKernels& kernel = kernels::matrix_kernels();
  origins_ = block.origins(), first_ = block.first_row(), count_ = block.rows();
  int j = 0;
  for (kernels::StridedMatrix panel : design_.panels) {
    if (origins_) {
      (panel.single ? gather<float> : gather<double>)(&packed_[j], panel, &centres_[j], origins_, count_);
    } else {
      panel.data += first_ * panel.row_stride;
      kernel.pack(&packed_[j], panel, &centres_[j], count_);
    }
    j += panel.columns;
  }
  if (design_.whitened != Design::Whitened::rows) return;
  kernel.multiply(columns_.data(), j, {centred_.data(), j}, design_.whitening.data(), j,
                  kernels::Shape::upper, count_);
}

void Rows::predict(const Multipliers& multipliers, double* out) const {
  kernels::matrix_kernels().multiply(&out, 1, dense(), multipliers.dense.data(), 0, kernels::Shape::full,
                                     count_);
  for (int row = 0; design_.sparse_count() > 0 && row < count_; ++row) {
    for_entries(row, [&](int column, double value) { out[row] += value * multipliers.sparse[column]; });
  }
}

void Rows::write_slopes(int row, double factor, double* out) const {
  const bool is_final = design_.whitened != Design::Whitened::sums;
  for (int k = 0; k < design_.dense_count(); ++k) {
    double slope = is_final ? columns_[k][row] : 0;
    for (int j = 0; !is_final && j <= k; ++j) slope += columns_[j][row] * design_.whitening(j, k);
    out[design_.dense_places[k]] = factor * slope;
  }
  if (design_.sparse_count() == 0) return;
  for (int place : design_.sparse_places) out[place] = 0;
  for_entries(row, [&](int column, double value) {
    out[design_.sparse_places[column]] += factor * value * design_.sparse_scales[column];
  });
}

}  // namespace wilks::design
