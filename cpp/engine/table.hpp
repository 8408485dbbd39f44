// Columns where the caller keeps them, and their conversion to doubles one block at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/apart.hpp"
#include "kernels/kernels.hpp"

namespace wilks::engine {

// Rows of a block. A plan's registers then stay in the first-level cache.
inline constexpr int kBlockRows = 256;
// The spacing of registers; the extra line keeps them from all falling into the same cache sets.
inline constexpr int kRegisterStride = kBlockRows + kernels::kPadding;

// `wide` is the platform's long double. The values of a `remote` column cannot be read here.
enum class Type : std::uint8_t { f64, f32, i8, i16, i32, i64, u8, u16, u32, u64, f16, wide, remote };
constexpr Type in_other_byte_order(Type type) { return Type(static_cast<int>(type) ^ 16); }

class Remote;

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
  const std::int64_t* origins = nullptr;  // if the rows were drawn from another table, their numbers there
  Remote* remote = nullptr;               // if the rows are elsewhere, who sums them

  std::int64_t blocks() const { return (rows + kBlockRows - 1) / kBlockRows; }
};

// Stretches of blocks, about equally long, which depend on the table's length alone and never on the threads.
class Chunks {
 public:
  static constexpr std::int64_t kMost = 1024;

  explicit Chunks(const Table& table, std::int64_t most = kMost)
      : blocks_(table.blocks()),
        count_(std::clamp<std::int64_t>((blocks_ + kBlocks - 1) / kBlocks, 1, most)) {}

  std::int64_t count() const { return count_; }
  std::int64_t first_block(std::int64_t chunk) const { return blocks_ * chunk / count_; }

  // As thread_count, whose call to the system a short table is spared.
  int threads(int requested) const;

 private:
  static constexpr std::int64_t kBlocks = 32;  // in each, unless that makes too many

  std::int64_t blocks_, count_;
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
  const ApartVector<const double*>& columns() const { return columns_; }
  const double* weights() const { return weights_; }  // null without weights

  // The rows' numbers in the original table, or null if they simply count up from `first_row`.
  const std::int64_t* origins() const { return origins_; }

  // Who works on the block, and to which partial sums it belongs.
  int seat = 0;
  std::int64_t chunk = 0;

 private:
  bool has_skipped_rows(const Table& table) const;
  void drop_skipped_rows(const Table& table);

  Registers buffers_{0};
  ApartVector<const double*> columns_;
  const double* weights_ = nullptr;
  const std::int64_t* origins_ = nullptr;
  std::vector<std::int64_t> kept_;
  std::int64_t index_ = -1;
  int rows_ = 0;
};

// Fills out[n, next multiple of the padding) with the last value, so that the padding is never slow.
void pad(double* out, int n);

}  // namespace wilks::engine
