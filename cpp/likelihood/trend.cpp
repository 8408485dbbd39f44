// The trend of a predictor that moves or stretches the whole distribution. Starting rules are written for one
// sample, so they see the responses with this trend taken out.
#include "likelihood/row_likelihood.hpp"
#include "optimize/curvature.hpp"

namespace wilks::likelihood {
namespace {

// Each round shrinks an outlier's pull by about the number of rows.
constexpr int kMaxRounds = 20;

}  // namespace

// Least squares, and then Huber's weights until the typical residual has stopped shrinking. Every step is
// equivariant: a trend that is added to the data is added to the result. Returns false if no spread is left.
bool RowLikelihood::fit_trend() {
  const Trend& trend = *model_.specification().trend;
  const int first = first_coordinate(trend.parameter), width = predictors_->width(trend.parameter);
  Vector slope;
  Matrix normal;
  Evaluation own;
  optimize::Curvature curvature;
  double typical = INFINITY;
  for (int round = 0; round < kMaxRounds; ++round) {
    inputs_[2 * model_.size()] = typical;
    evaluator_.set_parameters(inputs_.data());
    run_derivatives(evaluator_, RowModel::kTrendStep, 0, &slope, &normal);
    own.gradient = slope.segment(first, width);
    own.hessian = -normal.block(first, first, width, width);
    if (!own.gradient.allFinite()) return false;
    curvature.factor(own, observations());
    if (!curvature.is_definite()) return false;
    curvature.solve_in_place(own.gradient);
    trend_.segment(first, width) += own.gradient;
    predictors_->move_to(trend_, &inputs_[model_.size()]);

    const double before = typical;
    evaluator_.run(RowModel::kTrendResidual, &typical);
    if (!(typical > 100 * predictors_->resolution(model_.design_of(trend.parameter)))) return false;
    if (trend.is_least_squares || typical > 0.8 * before) return true;
  }
  return false;
}

void RowLikelihood::move_to_trend() {
  if (trend_.size() == 0) {
    predictors_->move_to(trend_.setZero(size()), &inputs_[model_.size()]);
    if (!fit_trend()) trend_.setZero();
  }
  predictors_->move_to(trend_, &inputs_[model_.size()]);
}

}  // namespace wilks::likelihood
