// What the choice of a design's coordinates needs to know of its rows, which count as they do in the table.
#pragma once

#include "design/products.hpp"

namespace wilks::design {

// Of the dense columns.
struct Extent {
  explicit Extent(int count)
      : least(Vector::Constant(count, INFINITY)), most(-least), sum(Vector::Zero(count)) {}
  Vector least, most, sum;
  double weight = 0;
  bool one_per_row = false;  // see SparseRows
};

Extent measure(const Design& design, const engine::Table& table, int threads);

// X'1 and X'X.
Products products_of_moments(const Design& design);

// Sums those over every `stride`th block, and returns the weight of its rows.
double add_moments(const Design& design, const engine::Table& table, std::int64_t stride, int threads,
                   Products& products);

// For each sparse column, in all rows. The largest finite size is zero if the entries are all ones.
Vector count_entries(const Design& design, const engine::Table& table);
Vector largest_entries(const Design& design, const engine::Table& table);

// Whether the sparse columns [first, last) have a single 1 in every row.
bool sum_to_one(const Design& design, const engine::Table& table, int first, int last);

}  // namespace wilks::design
