// One block of a design, held while it is in cache.
#pragma once

#include "design/design.hpp"
#include "engine/table.hpp"

namespace wilks::design {

// What multiplies the columns of a block.
struct Multipliers {
  void set(const Design& design, const double* x);

  Vector dense, sparse;
  double magnitude = 0;  // of the terms that a predictor sums, which sets its rounding
};

class Rows {
 public:
  explicit Rows(const Design& design);

  // Centres the dense columns of the block's rows, and whitens them if the design asks for that.
  void load(const engine::Block& block);

  int count() const { return count_; }
  kernels::Columns dense() const { return {columns_.data(), design_.dense_count()}; }

  // Calls visit(column, value) for the sparse entries of a row.
  template <class Visit>
  void for_entries(int row, Visit visit) const {
    const SparseRows& sparse = design_.sparse;
    const std::int64_t origin = origins_ ? origins_[row] : first_ + row;
    for (std::int64_t entry = sparse.starts[origin]; entry < sparse.starts[origin + 1]; ++entry) {
      visit(sparse.indices[entry], sparse.value(entry));
    }
  }

  void predict(const Multipliers& multipliers, double* out) const;

  // The derivatives of a row's predictor by the coordinates, times a factor.
  void write_slopes(int row, double factor, double* out) const;

 private:
  const Design& design_;
  engine::Registers storage_;
  std::vector<double*> packed_, centred_, columns_;  // the first in the order of the panels
  std::vector<double> centres_;                      // likewise
  const std::int64_t* origins_ = nullptr;
  std::int64_t first_ = 0;
  int count_ = 0;
};

}  // namespace wilks::design
