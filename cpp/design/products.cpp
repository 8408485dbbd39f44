#include "design/products.hpp"

#include <utility>

namespace wilks::design {
namespace {

// For the sums of all chunks, unless two are larger already.
constexpr std::ptrdiff_t kMostBytes = 16 << 20;
constexpr std::ptrdiff_t kMostChunks = 128;

// sums += A' diag(w) S, for the dense columns A of one design and the sparse ones S of another.
void add_mixed(double* sums, const Rows& with_dense, const Rows& with_sparse, const double* w) {
  const kernels::Columns a = with_dense.dense();
  for (int row = 0; row < with_sparse.count(); ++row) {
    with_sparse.for_entries(row, [&](std::ptrdiff_t column, double value) {
      const double factor = w[row] * value;
      double* const to = sums + column * a.count;
      for (int j = 0; j < a.count; ++j) to[j] += factor * a.data[j][row];
    });
  }
}

Matrix whitened(const Design& design, Matrix sums) {
  if (design.whitened != Design::Whitened::sums) return sums;
  return design.whitening.transpose().triangularView<Eigen::Lower>() * sums;
}

}  // namespace

Products::Products(std::span<const Design* const> designs, std::span<const Pair> pairs)
    : designs_(designs.begin(), designs.end()) {
  const auto take = [&](std::ptrdiff_t rows, std::ptrdiff_t columns) {
    return std::exchange(size_, size_ + rows * columns);
  };
  for (const Pair& pair : pairs) {
    const Design& left = *designs[pair.left];
    const bool is_vector = pair.right < 0, is_symmetric = pair.left == pair.right;
    const int dense = is_vector ? 1 : designs[pair.right]->dense_count();
    const int sparse = is_vector ? 0 : designs[pair.right]->sparse_count();
    const bool is_diagonal = is_symmetric && left.sparse.one_per_row;
    layouts_.push_back({pair, take(left.dense_count(), dense), take(left.dense_count(), sparse),
                        take(left.sparse_count(), is_symmetric ? 0 : dense),
                        take(left.sparse_count(), is_diagonal ? 1 : sparse), is_diagonal});
  }
  const std::ptrdiff_t bytes = std::max<std::ptrdiff_t>(1, size_ * sizeof(double));
  chunks_.resize(std::clamp<std::ptrdiff_t>(kMostBytes / bytes / 2 * 2, 2, kMostChunks));
  // Large sums are allocated here, since what a worker allocates is not reused by this thread once freed.
  for (Vector& sums : chunks_) sums.resize(chunks_.size() <= 2 ? size_ + kernels::kPadding : 0);
  clear();
}

void Products::add_vector(const Layout& layout, const Rows& rows, const double* w, double* sums) const {
  kernels::matrix_kernels().add_cross_product(sums + layout.dense_dense, 0, rows.dense(), {&w, 1}, nullptr,
                                              rows.count());
  if (designs_[layout.pair.left]->sparse_count() == 0) return;
  sums += layout.sparse_dense;
  for (int row = 0; row < rows.count(); ++row) {
    rows.for_entries(row, [&](int column, double value) { sums[column] += w[row] * value; });
  }
}

void Products::add_matrix(const Layout& layout, std::span<const Rows> rows, const double* w,
                          double* sums) const {
  const kernels::MatrixKernels& kernel = kernels::matrix_kernels();
  const Rows &left = rows[layout.pair.left], &right = rows[layout.pair.right];
  const std::ptrdiff_t left_sparse = designs_[layout.pair.left]->sparse_count();
  const bool is_symmetric = &left == &right,
             right_is_sparse = designs_[layout.pair.right]->sparse_count() > 0;
  const int n = left.count(), stride = left.dense().count;
  if (is_symmetric) {
    kernel.add_gram(sums + layout.dense_dense, stride, left.dense(), w, n);
  } else {
    kernel.add_cross_product(sums + layout.dense_dense, stride, left.dense(), right.dense(), w, n);
  }
  if (right_is_sparse) add_mixed(sums + layout.dense_sparse, left, right, w);
  if (left_sparse > 0 && !is_symmetric) add_mixed(sums + layout.sparse_dense, right, left, w);
  if (left_sparse == 0 || !right_is_sparse) return;

  sums += layout.sparse_sparse;
  const std::ptrdiff_t step = layout.is_diagonal ? 0 : left_sparse;
  for (int row = 0; row < n; ++row) {
    right.for_entries(row, [&](int k, double second) {
      left.for_entries(row, [&](int j, double first) { sums[j + k * step] += w[row] * (first * second); });
    });
  }
}

void Products::add(const engine::Block& block, std::span<const Rows> rows, const double* const* factors) {
  static const kernels::Map multiply = kernels::find_map("multiply").by_scalars[0];
  Vector& sums = chunks_[block.chunk];
  // The gap keeps threads off each other's cache lines.
  if (!is_used_[block.chunk]) sums.setZero(size_ + kernels::kPadding), is_used_[block.chunk] = true;
  alignas(64) double weighted[engine::kBlockRows];
  for (const Layout& layout : layouts_) {
    const double* w = *factors++;
    if (block.weights())
      multiply(weighted, std::exchange(w, weighted), block.weights(), weighted, block.rows());
    if (layout.pair.right < 0) {
      add_vector(layout, rows[layout.pair.left], w, sums.data());
    } else {
      add_matrix(layout, rows, w, sums.data());
    }
  }
}

void Products::add_up_chunks() {
  if (!is_used_[0]) chunks_[0].setZero(size_ + kernels::kPadding), is_used_[0] = true;
  for (std::size_t chunk = 1; chunk < chunks_.size(); ++chunk) {
    if (is_used_[chunk]) chunks_[0] += chunks_[chunk];
    if (chunks_.size() <= 2) chunks_[chunk] = Vector();  // room for the copies that whitening makes
  }
}

std::vector<Products::Pair> Products::pairs() const {
  std::vector<Pair> result;
  for (const Layout& layout : layouts_) result.push_back(layout.pair);
  return result;
}

Matrix Products::whitened_part(const Design& design, std::ptrdiff_t first, int columns) const {
  return whitened(design, Eigen::Map<const Matrix>(chunks_[0].data() + first, design.dense_count(), columns));
}

void Products::write_matrix(const Layout& layout, Eigen::Ref<Matrix> out) const {
  const Design &left = *designs_[layout.pair.left], &right = *designs_[layout.pair.right];
  const bool is_symmetric = layout.pair.left == layout.pair.right;
  const double* const sums = chunks_[0].data();

  Matrix part = Eigen::Map<const Matrix>(sums + layout.dense_dense, left.dense_count(), right.dense_count());
  // It may be as large as the Hessian, so that no more than two copies are held at once.
  if (is_symmetric) part = Matrix(part.selfadjointView<Eigen::Lower>());
  part = whitened(left, std::move(part));
  part.transposeInPlace();
  part = whitened(right, std::move(part));
  for (int k = 0; k < right.dense_count(); ++k) {
    for (int j = 0; j < left.dense_count(); ++j) {
      out(left.dense_places[j], right.dense_places[k]) = is_symmetric && j > k ? part(j, k) : part(k, j);
    }
  }

  part = whitened_part(left, layout.dense_sparse, right.sparse_count());
  for (int k = 0; k < right.sparse_count(); ++k) {
    for (int j = 0; j < left.dense_count(); ++j) {
      out(left.dense_places[j], right.sparse_places[k]) = part(j, k) * right.sparse_scales[k];
    }
  }
  if (!is_symmetric) part = whitened_part(right, layout.sparse_dense, left.sparse_count());
  for (int k = 0; k < right.dense_count(); ++k) {
    for (int j = 0; j < left.sparse_count(); ++j) {
      out(left.sparse_places[j], right.dense_places[k]) = part(k, j) * left.sparse_scales[j];
    }
  }

  const double* next = sums + layout.sparse_sparse;
  for (int k = 0; k < right.sparse_count(); ++k) {
    const int first = layout.is_diagonal ? k : 0, last = layout.is_diagonal ? k + 1 : left.sparse_count();
    for (int j = first; j < last; ++j) {
      out(left.sparse_places[j], right.sparse_places[k]) =
          *next++ * (left.sparse_scales[j] * right.sparse_scales[k]);
    }
  }
}

void Products::write(int pair, Eigen::Ref<Matrix> out) const {
  const Layout& layout = layouts_[pair];
  if (layout.pair.right >= 0) return write_matrix(layout, out);
  const Design& design = *designs_[layout.pair.left];
  const Matrix dense = whitened_part(design, layout.dense_dense, 1);
  for (int j = 0; j < design.dense_count(); ++j) out(design.dense_places[j], 0) = dense(j, 0);
  for (int j = 0; j < design.sparse_count(); ++j) {
    out(design.sparse_places[j], 0) = chunks_[0][layout.sparse_dense + j] * design.sparse_scales[j];
  }
}

}  // namespace wilks::design
