// Remote rows have their designs with them. Here, such a design has coordinates, but no rows.
#pragma once

#include "design/scans.hpp"
#include "engine/remote.hpp"

namespace wilks::design {

class Remote : public engine::Remote {
 public:
  // As in scans.hpp, for a table that has this one design.
  virtual Extent measure(const Design& design) = 0;
  virtual double add_moments(const Design& design, std::int64_t stride, Products& products) = 0;
  virtual Vector count_entries(const Design& design) = 0;
  virtual Vector largest_entries(const Design& design) = 0;
  virtual bool sum_to_one(int first, int last) = 0;

  // The rows that engine::Subsample needs for so many picks, each with its columns and its dense covariates.
  virtual std::vector<double> fetch(std::int64_t rows, std::int64_t picks) = 0;
};

inline Remote& remote_of(const engine::Table& table) { return static_cast<Remote&>(*table.remote); }

}  // namespace wilks::design
