#include "inference/quantity.hpp"

#include <stdexcept>

#include "estimate/narrow_ridge.hpp"
#include "optimize/curvature.hpp"
#include "optimize/held.hpp"

namespace wilks::inference {
namespace {

using optimize::Order;

auto shared(estimate::Derived derived) {
  return std::make_unique<std::shared_ptr<const estimate::Derived>>(
      std::make_shared<estimate::Derived>(std::move(derived)));
}

// Of a sum of the standardised estimates. Those without a share add nothing, even if they have no error.
double deviation(Vector shares, const Matrix& correlation, const Estimate& estimate) {
  std::vector<int> used;
  for (int k = 0; k < shares.size(); ++k) {
    if (shares[k] != 0) used.push_back(k);
  }
  if (used.empty()) return 0;
  if (!shares.allFinite()) return NAN;
  const double unit = shares.cwiseAbs().maxCoeff();  // whose square may not be a double
  shares /= unit;
  double variance = 0;
  for (int k : used) {
    for (int l : used) variance += shares[k] * shares[l] * correlation(l, k);
  }
  if (variance < 1e-13 && estimate::is_on_narrow_ridge(estimate)) return NAN;  // all rounding
  return unit * std::sqrt(std::max(variance, 0.0));
}

Measure measure_by_parameters(const estimate::Derived& derived, const Estimate& estimate,
                              const Matrix& correlation, likelihood::Likelihood& likelihood,
                              bool is_observed) {
  Vector x, estimates;
  Matrix jacobian;
  likelihood.anchor_at(estimate.parameters, true, x);
  estimate::DerivedEvaluator function(derived, likelihood);
  function.move_to(x, Order::gradient);
  const double value = function.values()[0];
  const Vector slopes = function.jacobian().row(0);
  if (std::ranges::any_of(estimate.held, [&](int i) { return slopes[i] != 0; })) return {value, NAN};

  // Writes the slopes as a combination of those of the estimates.
  likelihood.report(x, estimates, &jacobian);
  for (int i : estimate.held) jacobian.col(i).setZero();
  for (int k = 0; k < jacobian.rows(); ++k) {
    estimate.errors[k] > 0 ? void(jacobian.row(k) /= estimate.errors[k]) : void(jacobian.row(k).setZero());
  }
  optimize::Evaluation at{0, Vector::Zero(x.size()), -jacobian.transpose().lazyProduct(jacobian)};
  for (int i = 0; i < x.size(); ++i) {
    const bool is_pinned = estimate.active_constraints > 0 && at.hessian(i, i) == 0;
    if (is_pinned || std::ranges::count(estimate.held, i) > 0) at.hessian(i, i) = -1;
  }
  optimize::Curvature curvature;
  curvature.factor(at, 1);
  Vector solved = slopes;
  if (curvature.is_definite()) {
    curvature.solve_in_place(solved);
    return {value, deviation(jacobian * solved, correlation, estimate)};
  }
  if (!is_observed || estimate.multipliers.any()) return {value, NAN};
  optimize::Held(likelihood, estimate.held).evaluate(x, Order::hessian, at);
  curvature.factor(at, likelihood.observations());
  curvature.solve_in_place(solved);
  return {value, std::sqrt(slopes.dot(solved))};
}

}  // namespace

Quantity::Quantity(const graph::Graph& graph, const std::map<std::vector<int>, graph::Id>& nodes,
                   int estimates)
    : estimates_(estimates) {
  if (!nodes.contains({})) throw std::invalid_argument("a quantity needs a formula for the whole model");
  for (const auto& [limits, node] : nodes) {
    if (node < 0 || node >= graph.size()) throw std::out_of_range("no such node");
    forms_[limits].formulas.append(graph, std::span(&node, 1));
  }
}

Quantity::Quantity(const Quantity& other, const std::vector<double>& settings)
    : estimates_(other.estimates_) {
  for (const auto& form : other.forms_) {
    forms_[form.first].compiled.get([&] { return shared(other.at(form.first)->with_settings(settings)); });
  }
}

const std::shared_ptr<const estimate::Derived>& Quantity::at(const std::vector<int>& limits) const {
  const auto found = forms_.find(limits);
  const Form& form = (found == forms_.end() ? forms_.begin() : found)->second;
  return form.compiled.get([&] { return shared({form.formulas.graph, form.formulas.values, estimates_}); });
}

bool Quantity::is_stepped(const std::vector<int>& limits) const {
  const estimate::Derived& derived = *at(limits);
  return !derived.varies(0) && derived.formulas().graph[derived.formulas().values[0]].on_parameters();
}

Measure measure(const Quantity& quantity, const Estimate& estimate, const Matrix& correlation,
                estimate::Subject* subject, bool is_observed) {
  const estimate::Derived& derived = *quantity.at(estimate.limits);
  if (derived.estimates() != estimate.estimates.size() || correlation.rows() != derived.estimates()) {
    throw std::invalid_argument("traced for other estimates");
  }
  if (derived.reads_parameters()) {
    if (!subject) throw std::invalid_argument("this quantity needs the subject");
    return measure_by_parameters(derived, estimate, correlation, subject->likelihood(estimate.limits),
                                 is_observed);
  }
  Matrix slopes;
  const double value = derived.values_at(estimate.estimates, slopes)[0];
  // A formula may be undefined on the edge itself, which the parameters stop short of.
  if (std::isnan(value) && subject && !estimate.held.empty() && !estimate.estimates.hasNaN()) {
    return measure_by_parameters(derived, estimate, correlation, subject->likelihood(estimate.limits),
                                 is_observed);
  }
  // Inside the space, an estimate lacks an error only if equalities pin it.
  const bool is_inside = estimate.status == estimate::Status::converged && estimate.held.empty();
  Vector shares = slopes.row(0);
  for (int k = 0; k < shares.size(); ++k) {
    const bool is_pinned = is_inside && estimate.active_constraints > 0 && !(estimate.errors[k] > 0);
    shares[k] = is_pinned || shares[k] == 0 ? 0 : shares[k] * estimate.errors[k];
  }
  const bool is_on_edge = !is_inside && shares.isZero(0) && derived.varies(0);
  return {value,
          std::isfinite(value) && !is_on_edge ? deviation(std::move(shares), correlation, estimate) : NAN};
}

}  // namespace wilks::inference
