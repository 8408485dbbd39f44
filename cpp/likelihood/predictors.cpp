#include "likelihood/predictors.hpp"

#include <limits>
#include <stdexcept>

#include "engine/threads.hpp"

namespace wilks::likelihood {

Predictors::Predictors(const RowModel& model, std::span<const design::Design* const> designs,
                       const engine::Table& table)
    : model_(model),
      designs_(designs.begin(), designs.end()),
      firsts_{0},
      owners_(designs.size()),
      multipliers_(designs.size()),
      seats_(engine::Chunks(table).count() > 1 ? engine::kMaxThreads : 1) {
  if (designs.size() != model.specification().linear.size()) {
    throw std::invalid_argument("the model was compiled for other designs");
  }
  for (int i = 0; i < model.size(); ++i) {
    const int k = model.design_of(i);
    if (k >= 0) owners_[k] = i;
    firsts_.push_back(firsts_.back() + (k < 0 ? 1 : designs[k]->size()));
  }
  units_.resize(std::ssize(designs));
  move_to(Vector::Zero(size()), std::vector<double>(model.size(), 1).data());
}

int Predictors::parameter_at(int coordinate) const {
  return static_cast<int>(std::ranges::upper_bound(firsts_, coordinate) - firsts_.begin()) - 1;
}

void Predictors::move_to(const Vector& x, const double* units) {
  x_ = x;
  for (int k = 0; k < std::ssize(designs_); ++k) {
    multipliers_[k].set(*designs_[k], &x[first(owners_[k])]);
    units_[k] = units[owners_[k]];
  }
}

const std::vector<design::Rows>& Predictors::rows_of(const engine::Block& block) {
  std::unique_ptr<Seat>& seat = seats_[block.seat];
  if (!seat) {
    seat = std::make_unique<Seat>();
    for (const design::Design* design : designs_) seat->rows.emplace_back(*design);
  }
  if (seat->first_row != block.first_row()) {
    for (design::Rows& rows : seat->rows) rows.load(block);
    seat->first_row = block.first_row();
  }
  return seat->rows;
}

void Predictors::predict(const engine::Block& block, double* const* out) {
  const std::vector<design::Rows>& rows = rows_of(block);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    rows[k].predict(multipliers_[k], out[k]);
    engine::pad(out[k], block.rows());
  }
}

double Predictors::resolution(int design) const {
  return std::numeric_limits<double>::epsilon() * multipliers_[design].magnitude;
}

void Predictors::spread(const double* values, double* x) const {
  for (int i = 0; i < model_.size(); ++i) {
    const int k = model_.design_of(i);
    for (int j = 0; j < width(i); ++j) {
      const double share = k < 0 ? 1 : designs_[k]->constant[j];
      *x++ = k >= 0 && std::isinf(values[i]) ? 0 : share * values[i];
    }
  }
}

Predictors::Sums& Predictors::sums_for(bool gradient, bool matrix) {
  Sums& sums = sums_[gradient + 2 * matrix - 1];
  if (sums.products) return sums;
  std::vector<design::Products::Pair> pairs;
  const auto add = [&](int i, int j) {
    if (model_.design_of(i) < 0) std::swap(i, j);
    sums.entries.push_back({i, j});
    pairs.push_back({model_.design_of(i), j < 0 ? -1 : model_.design_of(j)});
  };
  for (int i = 0; gradient && i < model_.size(); ++i) {
    if (model_.design_of(i) >= 0) add(i, -1);
  }
  for (int i = 0; matrix && i < model_.size(); ++i) {
    for (int j = 0; j <= i; ++j) {
      if (model_.design_of(i) >= 0 || model_.design_of(j) >= 0) add(i, j);
    }
  }
  sums.products = std::make_unique<design::Products>(designs_, pairs);
  return sums;
}

void Predictors::run(engine::Evaluator& evaluator, int plan, double* scalars, int skipped, Vector* gradient,
                     Matrix* matrix) {
  if (!gradient && !matrix) return evaluator.run(plan, scalars);
  Sums& sums = sums_for(gradient, matrix);
  design::Products& products = *sums.products;
  const auto consume = [&](const engine::Block& block, const double* const* factors) {
    products.add(block, rows_of(block), factors);
  };
  const engine::RowSink sink{consume, false, products.most_chunks(), &products};
  products.clear();
  evaluator.run(plan, scalars, &sink);
  products.add_up_chunks();

  scalars += skipped;
  if (gradient) gradient->setZero(size());
  if (matrix) matrix->setZero(size(), size());
  for (int i = 0; gradient && i < model_.size(); ++i) (*gradient)[first(i)] = *scalars++;
  for (int i = 0; matrix && i < model_.size(); ++i) {
    for (int j = 0; j <= i; ++j) (*matrix)(first(i), first(j)) = (*matrix)(first(j), first(i)) = *scalars++;
  }
  for (int k = 0; k < std::ssize(sums.entries); ++k) {
    const auto [i, j] = sums.entries[k];
    if (j < 0) {
      products.write(k, gradient->segment(first(i), width(i)));
      continue;
    }
    auto part = matrix->block(first(i), first(j), width(i), width(j));
    products.write(k, part);
    if (i != j) matrix->block(first(j), first(i), width(j), width(i)) = part.transpose();
  }
  // Sums that are as large as a large Hessian are not worth keeping for the next pass.
  if (products.most_chunks() <= 2) sums = {};
}

void Predictors::write_scores(const engine::Block& block, int row, const double* const* scores, double* out) {
  for (int i = 0; i < model_.size(); ++i) {
    if (const int k = model_.design_of(i); k >= 0) {
      rows_of(block)[k].write_slopes(row, scores[i][row], out + first(i));
    } else {
      out[first(i)] = scores[i][row];
    }
  }
}

void Predictors::to_multipliers(Matrix& changes) const {
  using Eigen::placeholders::all;
  for (int k = 0; k < std::ssize(designs_); ++k) {
    const design::Design& design = *designs_[k];
    auto part = changes.middleRows(first(owners_[k]), design.size());
    Matrix dense = part(design.dense_places, all);
    const Matrix sparse = design.sparse_scales.asDiagonal() * part(design.sparse_places, all);
    if (design.whitened == design::Design::Whitened::sums) dense = design.whitening * dense;
    part.topRows(dense.rows()) = dense, part.bottomRows(sparse.rows()) = sparse;
  }
}

void Predictors::from_multipliers(Matrix& derivatives) const {
  using Eigen::placeholders::all;
  constexpr Eigen::Index kAtOnce = 256;
  Matrix dense, sparse;
  for (int k = 0; k < std::ssize(designs_); ++k) {
    const design::Design& design = *designs_[k];
    for (Eigen::Index column = 0; column < derivatives.cols(); column += kAtOnce) {
      auto part = derivatives.block(first(owners_[k]), column, design.size(),
                                    std::min(kAtOnce, derivatives.cols() - column));
      dense = part.topRows(design.dense_count());
      sparse = design.sparse_scales.asDiagonal() * part.bottomRows(design.sparse_count());
      if (design.whitened == design::Design::Whitened::sums) dense = design.whitening.transpose() * dense;
      part(design.dense_places, all) = dense, part(design.sparse_places, all) = sparse;
    }
  }
}

void Predictors::add_scores(const engine::Block& block, const double* const* scores, double* const* sums) {
  const double* const weights = block.weights();
  for (int i = 0; i < model_.size(); ++i) {
    const int k = model_.design_of(i), from = first(i);
    const design::Rows* const rows = k < 0 ? nullptr : &rows_of(block)[k];
    const kernels::Columns dense = rows ? rows->dense() : kernels::Columns{};
    const bool is_sparse = rows && width(i) > dense.count;
    for (int row = 0; row < block.rows(); ++row) {
      if (!sums[row]) continue;
      const double score = weights ? weights[row] * scores[i][row] : scores[i][row];
      double* const to = sums[row] + from;
      if (!rows) *to += score;
      for (int j = 0; j < dense.count; ++j) to[j] += score * dense.data[j][row];
      if (is_sparse)
        rows->for_entries(row, [&](int j, double value) { to[dense.count + j] += score * value; });
    }
  }
}

double Predictors::add_priors(Vector* gradient, Matrix* hessian) {
  double total = 0;
  for (int k = 0; k < std::ssize(designs_); ++k) {
    if (!model_.prior(k)) continue;
    const design::Design& design = *designs_[k];
    const int from = first(owners_[k]), count = design.size();
    Vector coefficients(count);
    design.coefficients(&x_[from], coefficients.data());

    Matrix terms(count, 3);  // with their first and second derivatives
    const engine::RowSink sink{[&](const engine::Block& block, const double* const* outputs) {
      for (int d = 0; d < 3; ++d) std::copy_n(outputs[d], block.rows(), &terms(block.first_row(), d));
    }};
    const engine::Table table{{{reinterpret_cast<const char*>(coefficients.data())}}, count};
    engine::Evaluator evaluator(*model_.prior(k));
    evaluator.bind(table, {}, 1);
    evaluator.run(0, nullptr, &sink);
    if (design.intercept_place() >= 0) terms.row(design.intercept_place()).setZero();

    total += terms.col(0).sum();
    terms.rightCols(2) *= units_[k], terms.col(2) *= units_[k];
    if (gradient) design.add_slopes(&terms(0, 1), gradient->segment(from, count));
    if (hessian) design.add_curvatures(&terms(0, 2), hessian->block(from, from, count, count));
  }
  return total;
}

int Predictors::design_at(Id id) const {
  const graph::Node& node = model_.specification().graph[id];
  return node.op == graph::Op::predictor ? node.index : -1;
}

int Predictors::spliced_size(const std::vector<Id>& ids) const {
  int count = 0;
  for (Id id : ids) count += design_at(id) < 0 ? 1 : designs_[design_at(id)]->size();
  return count;
}

Vector Predictors::splice(const std::vector<Id>& ids, const double* scalars, bool natural) const {
  Vector result(spliced_size(ids));
  double* out = result.data();
  for (std::size_t n = 0; n < ids.size(); ++n) {
    const int k = design_at(ids[n]);
    if (k < 0) {
      *out++ = scalars[n];
      continue;
    }
    const double* x = &x_[first(owners_[k])];
    natural ? designs_[k]->coefficients(x, out) : void(std::copy_n(x, designs_[k]->size(), out));
    out += designs_[k]->size();
  }
  return result;
}

void Predictors::splice_jacobian(const std::vector<Id>& ids, const double* scalars, Matrix& out) const {
  out.setZero(spliced_size(ids), size());
  int row = 0;
  for (std::size_t n = 0; n < ids.size(); ++n) {
    if (const int k = design_at(ids[n]); k >= 0) {
      const int count = designs_[k]->size();
      auto part = out.block(row, first(owners_[k]), count, count);
      designs_[k]->jacobian(part);
      if (units_[k] != 1) part *= units_[k];
      row += count;
    } else {
      for (int i = 0; i < model_.size(); ++i) out(row, first(i)) = scalars[n + i * ids.size()];
      ++row;
    }
  }
}

}  // namespace wilks::likelihood
