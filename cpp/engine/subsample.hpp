// A small table that stands in for a large one while the search is far from its end.
#pragma once

#include "engine/table.hpp"

namespace wilks::engine {

struct Pick {
  std::int64_t row;
  double weight;
};

// The row that stands for one of `count` stretches of so many rows.
Pick pick_from_stretch(std::int64_t rows, std::int64_t stretch, std::int64_t count);

class Subsample {
 public:
  // Takes one row, picked by a hash, from each of `size` stretches, and weighs it as its stretch. The rows of
  // each column's extremes join as themselves, so that an answer keeps all rows inside a moving support.
  // If `kept` is less than `size`, the picks are sorted by the first column and thinned to that many, least
  // in the tails. They then show the shape of that column, rare clusters too, almost as well as all picks
  // would.
  // Unless `whole` is zero, the table was fetched from one so long: it holds that one's extremes, and
  // ends with its picks.
  Subsample(const Table& table, std::int64_t whole, std::int64_t size, std::int64_t kept, int threads);
  Subsample(const Subsample&) = delete;

  const Table& table() const { return table_; }

 private:
  std::vector<double> values_;
  std::vector<std::int64_t> origins_;
  Table table_;
};

}  // namespace wilks::engine
