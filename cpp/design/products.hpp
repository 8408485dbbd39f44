// Sums over rows of the forms X'w and X'WZ, added block by block in fixed chunks, and the chunks in order.
#pragma once

#include <span>

#include "design/rows.hpp"
#include "engine/evaluator.hpp"

namespace wilks::design {

class Products final : public engine::Summable {
 public:
  // Designs by their number. Without a right one, the product is a vector.
  struct Pair {
    int left, right = -1;
  };

  Products(std::span<const Design* const> designs, std::span<const Pair> pairs);

  // Each chunk has sums of its own, so that large ones limit the chunks.
  std::int64_t most_chunks() const { return std::ssize(chunks_); }

  void clear() { is_used_.assign(chunks_.size(), false); }

  // Adds a block, with a column of factors w for each pair, times the weights of the rows.
  void add(const engine::Block& block, std::span<const Rows> rows, const double* const* factors);

  void add_up_chunks();

  // To take the sums elsewhere. Once the chunks are added up, they may be read, or replaced.
  std::vector<Pair> pairs() const;
  std::span<double> sums() { return {chunks_[0].data(), static_cast<std::size_t>(size_)}; }

  // A product in the designs' coordinates. `out` holds zeros.
  void write(int pair, Eigen::Ref<Matrix> out) const;

 private:
  // Where a product's four parts begin among the sums. In the mixed parts, dense columns run fastest.
  struct Layout {
    Pair pair;
    std::ptrdiff_t dense_dense, dense_sparse, sparse_dense, sparse_sparse;
    bool is_diagonal;  // the sparse part
  };

  void add_vector(const Layout& layout, const Rows& rows, const double* w, double* sums) const;
  void add_matrix(const Layout& layout, std::span<const Rows> rows, const double* w, double* sums) const;
  Matrix whitened_part(const Design& design, std::ptrdiff_t first, int columns) const;
  void write_matrix(const Layout& layout, Eigen::Ref<Matrix> out) const;

  std::vector<const Design*> designs_;
  std::vector<Layout> layouts_;
  std::ptrdiff_t size_ = 0;
  std::vector<Vector> chunks_;
  std::vector<char> is_used_;
};

}  // namespace wilks::design
