#include "engine/neighbours.hpp"

#include <cmath>

#include "engine/remote.hpp"

namespace wilks::engine {
namespace {

// Sorts, drops repeats, and keeps the `count` least.
void keep_least(std::vector<double>& values, std::size_t count) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.resize(std::min(values.size(), count));
}

}  // namespace

std::vector<double> neighbours(const Table& table, int responses, double centre, std::size_t count) {
  if (table.remote) return table.remote->neighbours(responses, centre, count);
  std::vector<double> sides[2];  // the values above, and minus those below
  double reach[2] = {INFINITY, INFINITY};
  Block block;
  for (std::int64_t index = 0; index < table.blocks(); ++index) {
    block.load(table, index);
    for (const double* column : std::span(block.columns()).first(responses)) {
      for (double value : std::span(column, block.rows())) {
        if (value < reach[0] && -value < reach[1])
          sides[value < centre].push_back(value < centre ? -value : value);
      }
    }
    for (int side = 0; side < 2; ++side) {
      if (sides[side].size() < 2 * count) continue;
      keep_least(sides[side], count);
      if (sides[side].size() == count) reach[side] = sides[side].back();
    }
  }
  for (std::vector<double>& side : sides) keep_least(side, count);
  std::ranges::transform(sides[1], std::back_inserter(sides[0]), std::negate{});
  std::ranges::sort(sides[0]);
  return sides[0];
}

}  // namespace wilks::engine
