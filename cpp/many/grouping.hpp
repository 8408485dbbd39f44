// Sorts rows into groups by a key.
#pragma once

#include <vector>

#include "engine/table.hpp"

namespace wilks::many {

// Rows that are not yet sorted by their key are numbered in 32 bits.
inline constexpr std::int64_t kMostUnsortedRows = 0xffffffff;

// Keys are ordered as numbers, and NaN is one key that comes last. No result depends on the threads.
class Grouping {
 public:
  Grouping(const engine::Column& keys, std::int64_t rows, int threads);

  bool is_sorted() const { return is_sorted_; }

  // Returns where each group starts in the order, and lastly the number of rows. Unless the keys are sorted,
  // writes that order, in which the rows of a group keep theirs.
  std::vector<std::int64_t> arrange(std::uint32_t* order) const;

  // Writes the rank of each row's key among the distinct ones, and returns a row for each of those.
  std::vector<std::int64_t> rank(std::uint32_t* codes) const;

 private:
  template <class Visit>
  void scan(std::int64_t first, std::int64_t last, Visit visit) const;
  template <class ScanCodes>
  std::vector<std::int64_t> sort_by_code(std::size_t codes, ScanCodes scan_codes, std::uint32_t* order) const;
  std::vector<std::int64_t> find_runs() const;
  std::int64_t first_row(std::int64_t part, std::int64_t parts) const { return rows_ * part / parts; }

  engine::Column keys_;
  std::int64_t rows_;
  int threads_;
  std::uint64_t least_ = -1, most_ = 0;
  bool is_sorted_ = true;
};

}  // namespace wilks::many
