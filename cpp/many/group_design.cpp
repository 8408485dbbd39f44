#include "many/group_design.hpp"

namespace wilks::many {
namespace {

// Sparse columns are written out if that is cheap, and if it is affordable once they look collinear.
constexpr std::int64_t kCheapColumns = 200, kCheapCells = 1 << 20;
constexpr std::int64_t kAffordableColumns = 500, kAffordableCells = 1 << 26;

}  // namespace

bool Covariates::is_shared(const Layout& layout) const {
  return std::ranges::all_of(dense, [&](const Field& field) { return layout.is_shared(field); }) &&
         (!sparse || layout.is_shared(sparse->firsts));
}

void GroupDesign::choose_columns(std::int64_t group, std::span<const char> omitted, int threads) {
  is_present_.resize(all_.factors.size());
  std::vector<std::int64_t> first_levels;
  for (std::size_t k = 0; k < all_.factors.size(); ++k) {
    scratch_.resize(layout_.rows(group));
    layout_.read(all_.factors[k].codes, group, threads, scratch_.data());
    is_present_[k].assign(all_.factors[k].levels, false);
    for (std::size_t row = 0; row < scratch_.size(); ++row) {
      if (omitted.empty() || !omitted[row]) is_present_[k].at(static_cast<std::size_t>(scratch_[row])) = true;
    }
    first_levels.push_back(std::ranges::find(is_present_[k], true) - is_present_[k].begin());
  }
  const auto has_column = [&](const Indicator& one) {
    return is_present_[one.factor][one.code] && !(one.is_contrast && one.code == first_levels[one.factor]);
  };
  kept_.clear();
  new_places_.assign(all_.size(), -1);
  for (int place = 0; place < all_.size(); ++place) {
    if (!std::ranges::all_of(all_.indicators[place], has_column)) continue;
    new_places_[place] = static_cast<int>(kept_.size());
    kept_.push_back(place);
  }
}

void GroupDesign::read_dense(std::int64_t group, int threads) {
  panels_.clear(), dense_places_.clear();
  buffers_.resize(all_.dense.size());
  for (std::size_t k = 0; k < all_.dense.size(); ++k) {
    const int place = new_places_[all_.dense_places[k]];
    if (place < 0) continue;
    const engine::Column column = layout_.column(all_.dense[k], group, threads, buffers_[k]);
    panels_.push_back({column.data, column.stride, 0, 1, column.type == engine::Type::f32});
    dense_places_.push_back(place);
  }
}

void GroupDesign::read_sparse(std::int64_t group, std::int64_t rows, int threads) {
  const SparseColumns& sparse = *all_.sparse;
  std::vector<int> columns;  // by the old ones
  for (int place : sparse.places) {
    columns.push_back(new_places_[place] < 0 ? -1 : static_cast<int>(sparse_places_.size()));
    if (new_places_[place] >= 0) sparse_places_.push_back(new_places_[place]);
  }
  scratch_.resize(2 * rows);
  layout_.read(sparse.firsts, group, threads, scratch_.data());
  layout_.read(sparse.lasts, group, threads, scratch_.data() + rows);
  starts_.assign(1, 0), indices_.clear(), values_.clear();
  one_per_row_ = true;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (auto entry = static_cast<std::int64_t>(scratch_[row]); entry < scratch_[rows + row]; ++entry) {
      const int column = columns.at(sparse.indices[entry]);
      if (column < 0) continue;
      indices_.push_back(column);
      if (sparse.values) values_.push_back(sparse.values[entry]);
    }
    one_per_row_ &= std::ssize(indices_) - starts_.back() <= 1;
    starts_.push_back(std::ssize(indices_));
  }
}

void GroupDesign::densify(std::int64_t rows) {
  const int count = static_cast<int>(sparse_places_.size());
  densified_.assign(rows * count, 0);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t entry = starts_[row]; entry < starts_[row + 1]; ++entry) {
      densified_[row * count + indices_[entry]] += values_.empty() ? 1 : values_[entry];
    }
  }
  panels_.push_back({reinterpret_cast<const char*>(densified_.data()), 8 * count, 8, count, false});
  dense_places_.insert(dense_places_.end(), sparse_places_.begin(), sparse_places_.end());
  sparse_places_.clear();
}

void GroupDesign::build(std::int64_t group, const engine::Table& table, int threads) {
  read_dense(group, threads);
  sparse_places_.clear();
  if (all_.sparse) read_sparse(group, table.rows, threads);
  const auto densify_within = [&](std::int64_t columns, std::int64_t cells) {
    const std::int64_t count = std::ssize(sparse_places_);
    if (count == 0 || count > columns || count * table.rows > cells) return false;
    densify(table.rows);
    return true;
  };
  densify_within(kCheapColumns, kCheapCells);
  do {
    const design::SparseRows sparse{starts_.data(), indices_.data(),
                                    values_.empty() ? nullptr : values_.data(), one_per_row_};
    design_.emplace(table.rows, panels_, dense_places_,
                    sparse_places_.empty() ? design::SparseRows() : sparse, sparse_places_);
    design::choose_coordinates(*design_, table, all_.basis, all_.precision, threads);
  } while (!design_->collinear.empty() && densify_within(kAffordableColumns, kAffordableCells));
}

design::Vector GroupDesign::start(const double* coefficients) const {
  design::Vector given(design_->size());
  for (int k = 0; k < given.size(); ++k) {
    const bool is_open_slope = std::isnan(coefficients[kept_[k]]) && k != design_->intercept_place();
    given[k] = is_open_slope ? all_.slope_start : coefficients[kept_[k]];
  }
  return given.array().isNaN().all() ? given : design_->coordinates(given);
}

}  // namespace wilks::many
