// Columns where the caller keeps them, and their conversion to doubles one block at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/kernels.hpp"

namespace wilks::engine {

// Rows of a block. A plan's registers then stay in the first-level cache.
inline constexpr int kBlockRows = 256;
// The spacing of registers; the extra line keeps them from all falling into the same cache sets.
inline constexpr int kRegisterStride = kBlockRows + kernels::kPadding;

enum class Type : std::uint8_t { f64, f32, i8, i16, i32, i64, u8, u16, u32, u64 };

struct Column {
  const char* data = nullptr;
  std::ptrdiff_t stride = sizeof(double);  // in bytes; may be zero or negative
  Type type = Type::f64;

  // Converts rows [first, first + n).
  void read(std::int64_t first, int n, double* out) const;
};

struct Table {
  std::vector<Column> columns;
  std::int64_t rows = 0;
  int weights = -1;           // the column of frequencies, if any; rows of weight zero are skipped
  bool omit_missing = false;  // skip the rows that hold a NaN

  std::int64_t blocks() const { return (rows + kBlockRows - 1) / kBlockRows; }
};

// Uninitialised doubles on cache-line boundaries, `count` registers of them.
class Registers {
 public:
  explicit Registers(std::size_t count);
  double* operator[](std::size_t k) const { return first_ + k * kRegisterStride; }

 private:
  std::unique_ptr<double[]> storage_;
  double* first_ = nullptr;
};

// Holds one block of a table as padded arrays of doubles, without the skipped rows.
class Block {
 public:
  void load(const Table& table, std::int64_t index);
  void forget() { index_ = -1; }

  std::int64_t first_row() const { return index_ * kBlockRows; }
  int rows() const { return rows_; }
  const std::vector<const double*>& columns() const { return columns_; }
  const double* weights() const { return weights_; }  // null without weights

 private:
  bool has_skipped_rows(const Table& table) const;
  void drop_skipped_rows(const Table& table);

  Registers buffers_{0};
  std::vector<const double*> columns_;
  const double* weights_ = nullptr;
  std::int64_t index_ = -1;
  int rows_ = 0;
};

// Fills out[n, next multiple of the padding) with the last value, so that the padding is never slow.
void pad(double* out, int n);

}  // namespace wilks::engine
