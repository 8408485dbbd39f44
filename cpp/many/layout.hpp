// Where the rows of each group lie in the caller's arrays.
#pragma once

#include <optional>
#include <vector>

#include "engine/table.hpp"

namespace wilks::many {

// Rows [first, first + count), or those that an order lists there.
struct Stretch {
  std::int64_t first, count;
  const std::uint32_t* order;
};

// Strides are in bytes, and may be zero or negative.
struct Strided {
  const char* data = nullptr;
  std::ptrdiff_t stride = 0;                  // between rows
  std::vector<std::ptrdiff_t> group_strides;  // for each dimension of the groups; none if all share the rows
};

// A value for each row of each group.
struct Field {
  Strided values;
  engine::Type type;
  int bytes;                    // of a value
  std::optional<Strided> mask;  // a byte that is not zero where the value is missing
};

class Layout {
 public:
  // A grid of groups, in row-major order, that all have as many rows.
  Layout(std::vector<std::int64_t> shape, std::int64_t rows);

  // Group g has the rows order[starts[g]] and on, up to the next group's. Without an order they count up.
  Layout(std::int64_t count, const std::int64_t* starts, const std::uint32_t* order);

  std::int64_t count() const { return count_; }
  const std::vector<std::int64_t>& shape() const { return shape_; }
  std::int64_t rows(std::int64_t group) const { return stretch(group).count; }
  std::int64_t all_rows() const { return starts_ ? starts_[count_] : rows_ * count_; }
  std::int64_t field_rows() const { return starts_ ? starts_[count_] : rows_; }

  // Whether every group has the same values.
  bool is_shared(const Field& field) const;

  // Writes a group's values, with NaN for those that are masked.
  void read(const Field& field, std::int64_t group, int threads, double* out) const;

  // A group's values where they lie if that is as quick or saves much memory, and else in the buffer.
  // They keep their type, unless they have a mask.
  engine::Column column(const Field& field, std::int64_t group, int threads,
                        std::vector<double>& buffer) const;

  // Scattered rows then arrive while another group is fitted.
  void prefetch(const Field& field, std::int64_t group) const;

 private:
  Stretch stretch(std::int64_t group) const {
    return starts_ ? Stretch{starts_[group], starts_[group + 1] - starts_[group], order_}
                   : Stretch{0, rows_, nullptr};
  }
  const char* origin(const Strided& strided, std::int64_t group) const;

  std::vector<std::int64_t> shape_;
  std::int64_t count_, rows_ = 0;
  const std::int64_t* starts_ = nullptr;
  const std::uint32_t* order_ = nullptr;
};

}  // namespace wilks::many
