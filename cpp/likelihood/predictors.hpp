// The linear predictors of a row model on a table. To the model each is one parameter, whose value differs by
// row. Here it is many coefficients, and the chain rule leads from the one to the others.
#pragma once

#include "design/products.hpp"
#include "engine/evaluator.hpp"
#include "likelihood/row_model.hpp"

namespace wilks::likelihood {

using optimize::Matrix;
using optimize::Vector;

class Predictors final : public engine::PredictorSource {
 public:
  Predictors(const RowModel& model, std::span<const design::Design* const> designs,
             const engine::Table& table);

  // The coordinates are the model's parameters in order, with its coefficients in the place of a predictor.
  int size() const { return firsts_.back(); }
  int first(int parameter) const { return firsts_[parameter]; }
  int width(int parameter) const { return first(parameter + 1) - first(parameter); }
  int parameter_at(int coordinate) const;

  // Derivatives are then by the designs' coordinates over their units, which are given by parameter.
  void move_to(const Vector& x, const double* units);
  void predict(const engine::Block& block, double* const* out) override;
  std::span<const design::Design* const> designs() const { return designs_; }
  std::span<const design::Multipliers> multipliers() const { return multipliers_; }
  const std::vector<design::Rows>& rows_of(const engine::Block& block);  // by design

  // The rounding of a predictor where it last was.
  double resolution(int design) const;

  // Coordinates from one number for each parameter, to which a predictor comes as close as it can.
  void spread(const double* values, double* x) const;

  // Runs a plan that yields a gradient, a triangle or both, as RowModel lays them out. `scalars` takes its
  // scalar outputs, which may begin with `skipped` others.
  void run(engine::Evaluator& evaluator, int plan, double* scalars, int skipped, Vector* gradient,
           Matrix* matrix);

  // Writes a row's scores by the coordinates from those by the parameters.
  void write_scores(const engine::Block& block, int row, const double* const* scores, double* out);

  // The multipliers of a design are those of a block's columns: the dense ones, and then the sparse.
  // These turn each column of a matrix: changes of the coordinates into theirs, and derivatives by them back.
  void to_multipliers(Matrix& changes) const;
  void from_multipliers(Matrix& derivatives) const;

  // Adds each row's weighted scores by the multipliers to its `sums`, unless that is null. The time does not
  // grow with the sparse columns.
  void add_scores(const engine::Block& block, const double* const* scores, double* const* sums);

  // The log-density of the coefficients' priors. Adds its derivatives to those that are wanted.
  double add_priors(Vector* gradient, Matrix* hessian);

  // The values of expressions that are scalars, or predictors, which give all of their coordinates or, if
  // `natural`, of their coefficients.
  Vector splice(const std::vector<Id>& ids, const double* scalars, bool natural) const;

  // The derivatives of the natural splice, from the scalars' by the parameters.
  void splice_jacobian(const std::vector<Id>& ids, const double* scalars, Matrix& out) const;

 private:
  // An entry of the model's gradient (with j < 0) or triangle that is summed with designs.
  struct Entry {
    int i, j;
  };
  struct Sums {
    std::vector<Entry> entries;
    std::unique_ptr<design::Products> products;
  };
  struct Seat {
    std::vector<design::Rows> rows;
    std::int64_t first_row = -1;
  };

  int design_at(Id id) const;
  int spliced_size(const std::vector<Id>& ids) const;
  Sums& sums_for(bool gradient, bool matrix);

  const RowModel& model_;
  std::vector<const design::Design*> designs_;
  std::vector<int> firsts_, owners_;  // owners are parameters, by design
  std::vector<design::Multipliers> multipliers_;
  std::vector<std::unique_ptr<Seat>> seats_;
  Sums sums_[3];
  Vector x_, units_;  // units by design
};

}  // namespace wilks::likelihood
