// A subsample of a table with its dense designs, wherever the rows are.
#pragma once

#include <optional>
#include <span>

#include "design/design.hpp"
#include "engine/subsample.hpp"

namespace wilks::design {

class Excerpt {
 public:
  using Designs = std::span<const Design* const>;

  // See engine::Subsample.
  Excerpt(const engine::Table& table, Designs designs, std::int64_t size, std::int64_t kept, int threads);

  const engine::Table& table() const { return subsample_->table(); }
  Designs designs() const { return designs_; }

  // How many numbers it holds for each row.
  static std::int64_t cells_of_row(const engine::Table& table, Designs designs);

 private:
  engine::Table fetch(const engine::Table& table, std::int64_t size);

  std::vector<const Design*> designs_;
  std::vector<double> fetched_;
  std::vector<Design> fetched_designs_;
  std::optional<engine::Subsample> subsample_;
};

}  // namespace wilks::design
