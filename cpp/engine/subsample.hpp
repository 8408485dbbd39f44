// A small table that stands in for a large one while the search is far from its end.
#pragma once

#include "engine/table.hpp"

namespace wilks::engine {

class Subsample {
 public:
  // Takes one row, picked by a hash, from each of `size` stretches, and weighs it as its stretch. The rows of
  // each column's extremes join as themselves, so that an answer keeps all rows inside a moving support.
  Subsample(const Table& table, std::int64_t size, int threads);
  Subsample(const Subsample&) = delete;

  const Table& table() const { return table_; }

 private:
  std::vector<double> values_;
  std::vector<std::int64_t> origins_;
  Table table_;
};

}  // namespace wilks::engine
