// The design of a linear predictor on one group's rows.
#pragma once

#include "design/whiten.hpp"
#include "many/layout.hpp"

namespace wilks::many {

struct Factor {
  Field codes;
  int levels;
};

// A column is zero outside the rows of this level.
struct Indicator {
  int factor, code;
  bool is_contrast;  // with the first level, which has no column
};

struct SparseColumns {
  Field firsts, lasts;  // of each row's entries
  const std::int32_t* indices;
  const double* values;  // null if they are all ones
  std::vector<int> places;
};

// A design on the rows of all groups. Places are positions in the user's order of the columns.
struct Covariates {
  std::vector<Field> dense;  // of floats or doubles, without masks
  std::vector<int> dense_places;
  std::optional<SparseColumns> sparse;
  std::vector<Factor> factors;
  std::vector<std::vector<Indicator>> indicators;  // by place
  design::Basis basis;
  double precision;
  double slope_start;  // NaN unless a prior rules out zero

  int size() const { return static_cast<int>(indicators.size()); }
  bool is_shared(const Layout& layout) const;
};

// Keeps its storage between groups.
class GroupDesign {
 public:
  GroupDesign(const Covariates& covariates, const Layout& layout) : all_(covariates), layout_(layout) {}

  // Keeps the columns that a formula would make of the group's rows alone, leaving out those that are
  // `omitted` (a flag for each row, or empty): none for a level that is absent or has become the first.
  void choose_columns(std::int64_t group, std::span<const char> omitted, int threads);

  // Reads those columns and chooses their coordinates. There must be at least one.
  void build(std::int64_t group, const engine::Table& table, int threads);

  const std::vector<int>& kept() const { return kept_; }  // their places among all columns
  const std::vector<std::vector<char>>& is_present() const { return is_present_; }  // by factor and level
  const design::Design& design() const { return *design_; }

  // From coefficients for all columns, with NaN for those left open.
  design::Vector start(const double* coefficients) const;

 private:
  void read_dense(std::int64_t group, int threads);
  void read_sparse(std::int64_t group, std::int64_t rows, int threads);
  void densify(std::int64_t rows);

  const Covariates& all_;
  const Layout& layout_;
  std::vector<int> kept_, new_places_;  // the latter by old place, with -1 for a column left out
  std::vector<std::vector<char>> is_present_;
  std::vector<std::vector<double>> buffers_;
  std::vector<double> scratch_, densified_, values_;
  std::vector<std::int64_t> starts_;
  std::vector<std::int32_t> indices_;
  std::vector<kernels::StridedMatrix> panels_;
  std::vector<int> dense_places_, sparse_places_;
  bool one_per_row_ = false;
  std::optional<design::Design> design_;
};

}  // namespace wilks::many
