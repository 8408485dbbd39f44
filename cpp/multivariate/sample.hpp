// The caller's matrix of observations, read in place one block at a time.
#pragma once

#include "engine/threads.hpp"
#include "multivariate/panel.hpp"

namespace wilks::multivariate {

class Sample {
 public:
  // The table's weights, if any, are its last column. With `marginalize`, only empty rows are omitted.
  Sample(engine::Table table, bool marginalize, int threads);

  int dimension() const { return static_cast<int>(origin.size()); }
  const engine::Table& table() const { return table_; }
  int threads() const { return threads_; }
  bool marginalizes() const { return marginalize_; }
  void omit_incomplete_rows() { marginalize_ = false; }

  // The relative rounding of each column's numbers.
  Vector precisions() const;

  // The absolute rounding of those near the origin.
  Vector rounding() const { return origin.cwiseAbs().cwiseProduct(precisions()); }

  // Converts rows [first, first + n), less the origin.
  void read(std::int64_t first, int n, const Panel& out) const;

  // Rows are counted from here, so that an offset costs no digits.
  Vector origin;

 private:
  // Neighbouring columns that are evenly spaced in memory.
  struct Run {
    int first;
    kernels::StridedMatrix matrix;
  };

  engine::Table table_;
  bool marginalize_;
  int threads_;
  std::vector<Run> runs_;
  std::vector<int> converted_columns_;  // of types that the kernels cannot pack
};

// One block of a sample, without the rows that have no weight or are omitted.
class RowBlock {
 public:
  explicit RowBlock(const Sample& sample);

  // Returns how many rows there are, perhaps none.
  int load(std::int64_t index);

  const Panel& values() const { return values_; }
  std::int64_t origin(int i) const { return origins_.empty() ? first_ + i : origins_[i]; }  // in the table
  const double* weights() const { return weights_[0]; }
  const double* weights_or_null() const { return sample_.table().weights < 0 ? nullptr : weights_[0]; }

 private:
  bool may_omit_rows(int n) const;
  bool is_omitted(int i) const;
  int drop_rows(int n);

  const Sample& sample_;
  Panel values_, weights_;
  std::int64_t first_ = 0;
  std::vector<std::int64_t> origins_;  // empty unless rows were dropped
};

// Moves the origin to the medians of up to `count` finite values of each column, from all over the sample,
// and returns their median absolute deviations.
Vector place_origin(Sample& sample, std::size_t count);
inline constexpr std::size_t kFewValues = 5, kManyValues = 1000;

// Into how many chunks to split the blocks, if each chunk's sums hold `size` numbers.
std::int64_t chunk_count(std::int64_t blocks, std::int64_t size);

// Calls add(sums, first block, end block) on threads and merges the sums in order, whatever their number.
template <class Sums, class Add>
Sums sum_chunks(std::int64_t blocks, int threads, const Sums& zero, Add add) {
  const std::int64_t chunks = chunk_count(blocks, zero.size());
  std::vector<Sums> sums(chunks, zero);
  engine::parallel_for(chunks, threads, [&](std::int64_t k, int) {
    add(sums[k], blocks * k / chunks, blocks * (k + 1) / chunks);
  });
  for (std::int64_t k = 1; k < chunks; ++k) sums[0] += sums[k];
  return std::move(sums[0]);
}

// Calls add(sums, block, rows, scratch) for each block that has rows, with so many columns of scratch.
template <class Sums, class Add>
Sums sum_rows(const Sample& sample, const Sums& zero, int scratch_columns, Add add) {
  const auto add_chunk = [&](Sums& sums, std::int64_t first, std::int64_t end) {
    RowBlock block(sample);
    const Panel scratch(scratch_columns, sample.table().rows);
    for (std::int64_t index = first; index < end; ++index) {
      if (const int n = block.load(index)) add(sums, block, n, scratch);
    }
  };
  return sum_chunks(sample.table().blocks(), sample.threads(), zero, add_chunk);
}

}  // namespace wilks::multivariate
