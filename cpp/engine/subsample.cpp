#include "engine/subsample.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/threads.hpp"

namespace wilks::engine {
namespace {

// A stride would fall in step with periodic data.
std::uint64_t mix(std::uint64_t x) {
  for (int round = 0; round < 2; ++round) x = (x ^ x >> 32) * 0x9e3779b97f4a7c15 + 1;
  return x >> 32;
}

Pick pick_in(const Table& table, std::int64_t whole, std::int64_t stretch, std::int64_t count) {
  if (whole == 0) return pick_from_stretch(table.rows, stretch, count);
  return {table.rows - count + stretch, pick_from_stretch(whole, stretch, count).weight};
}

// Runs of the sorted picks, shorter towards the ends, are each represented by their middle.
std::vector<Pick> thinned_in_order(const Table& table, std::int64_t whole, std::int64_t size,
                                   std::int64_t kept) {
  std::vector<std::pair<double, std::int64_t>> sorted;
  sorted.reserve(size);
  for (std::int64_t stretch = 0; stretch < size; ++stretch) {
    const std::int64_t row = pick_in(table, whole, stretch, size).row;
    double value;
    table.columns[0].read(row, 1, &value);
    if (!std::isnan(value)) sorted.emplace_back(value, row);
  }
  std::ranges::sort(sorted, {}, &std::pair<double, std::int64_t>::first);
  std::vector<Pick> picks;
  for (std::int64_t run = 1, first = 0; run <= kept; ++run) {
    const std::int64_t last = std::llround(sorted.size() * (1 - std::cos(std::numbers::pi * run / kept)) / 2);
    if (last > first)
      picks.push_back(
          {sorted[(first + last) / 2].second, 1.0 * (last - first) * (whole ? whole : table.rows) / size});
    first = last;
  }
  return picks;
}

struct Extreme {
  double value = INFINITY;  // negated for a maximum
  std::int64_t block = 0;
};

// Where each column has its least and its greatest value, in that order.
std::vector<Extreme> find_extremes(const Table& table, int threads) {
  const std::size_t count = 2 * table.columns.size();
  const Chunks chunks(table, 16);
  std::vector<std::vector<Extreme>> found(chunks.count());
  const auto keep_lower = [](Extreme& best, Extreme other) {
    best = other.value < best.value ? other : best;
  };
  parallel_for(chunks.count(), chunks.threads(threads), [&](std::int64_t part, int) {
    std::vector<Extreme> best(count);
    Block block;
    for (auto index = chunks.first_block(part); index < chunks.first_block(part + 1); ++index) {
      block.load(table, index);
      for (std::size_t k = 0; k < count && block.rows() > 0; k += 2) {
        keep_lower(best[k], {kernels::least(block.columns()[k / 2], block.rows()), index});
        keep_lower(best[k + 1], {-kernels::greatest(block.columns()[k / 2], block.rows()), index});
      }
    }
    found[part] = std::move(best);
  });
  for (const std::vector<Extreme>& part : found) {
    for (std::size_t k = 0; k < count; ++k) keep_lower(found[0][k], part[k]);
  }
  return found[0];
}

}  // namespace

Pick pick_from_stretch(std::int64_t rows, std::int64_t stretch, std::int64_t count) {
  const std::int64_t first = rows * stretch / count, length = rows * (stretch + 1) / count - first;
  return {first + static_cast<std::int64_t>(mix(stretch + 1) * length >> 32), static_cast<double>(length)};
}

Subsample::Subsample(const Table& table, std::int64_t whole, std::int64_t size, std::int64_t kept,
                     int threads) {
  const bool is_thinned = kept < size;
  const std::vector<Pick> thinned =
      is_thinned ? thinned_in_order(table, whole, size, kept) : std::vector<Pick>();
  if (is_thinned) size = std::ssize(thinned);
  const std::vector<Extreme> extremes = find_extremes(table, threads);
  const std::int64_t width = std::ssize(table.columns), capacity = size + std::ssize(extremes);
  table_.weights = table.weights < 0 ? width : table.weights;
  table_.omit_missing = table.omit_missing;
  values_.assign((std::max<std::int64_t>(width, table_.weights + 1)) * capacity, 1);
  origins_.reserve(capacity);
  const auto cell = [&](std::int64_t column, std::int64_t row) { return &values_[column * capacity + row]; };

  for (std::int64_t row = 0; row < size; ++row) {
    const auto [pick, weight] = is_thinned ? thinned[row] : pick_in(table, whole, row, size);
    for (std::int64_t k = 0; k < width; ++k) table.columns[k].read(pick, 1, cell(k, row));
    *cell(table_.weights, row) *= weight;
    origins_.push_back(table.origins ? table.origins[pick] : pick);
  }
  table_.rows = size;

  Block block;
  for (std::size_t k = 0; k < extremes.size(); ++k) {
    block.load(table, extremes[k].block);
    const double* values = block.columns()[k / 2];
    const auto row = std::find(values, values + block.rows(), (k % 2 ? -1 : 1) * extremes[k].value) - values;
    if (row == block.rows()) continue;
    for (std::int64_t column = 0; column < width; ++column)
      *cell(column, table_.rows) = block.columns()[column][row];
    origins_.push_back(block.origins() ? block.origins()[row] : block.first_row() + row);
    ++table_.rows;
  }
  table_.origins = origins_.data();
  for (std::int64_t k = 0; k < std::ssize(values_) / capacity; ++k) {
    table_.columns.push_back({reinterpret_cast<const char*>(cell(k, 0))});
  }
}

}  // namespace wilks::engine
