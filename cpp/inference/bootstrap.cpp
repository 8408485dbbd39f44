#include "inference/bootstrap.hpp"

#include <Eigen/Cholesky>
#include <numbers>

#include "engine/threads.hpp"
#include "estimate/fitter.hpp"

namespace wilks::inference {

using estimate::Status;

namespace {

// With more rows, a search begins on a subsample, and needs no such start.
constexpr std::int64_t kMostRowsToStep = 6000;

// A seat writes to it for each replicate, so it shares no cache line with the next.
struct alignas(64) Scratch {
  Vector x, step, start;
  optimize::Evaluation at;
  Eigen::LLT<Matrix> factor;
};

// Whether the search would begin with a plain Newton step from the original estimate.
bool begins_with_newton(estimate::Subject& subject, const Estimate& original) {
  auto* fitter = dynamic_cast<estimate::Fitter*>(&subject);
  if (!fitter || original.status != Status::converged || !original.held.empty()) return false;
  const likelihood::Specification& model = fitter->estimator().model.specification();
  const std::int64_t rows = fitter->likelihood().data().table->rows;
  return model.regular && !model.singular && !model.closed_form && !model.curve && rows > 0 &&
         rows <= kMostRowsToStep && fitter->likelihood().is_valid();
}

void write_scores(estimate::Subject& subject, const Estimate& original, optimize::Order order,
                  Scratch& scratch, Eigen::Ref<Vector> out) {
  likelihood::Likelihood& likelihood = subject.likelihood(original.limits);
  likelihood.anchor_at(original.parameters, true, scratch.x);
  likelihood.evaluate(scratch.x, order, scratch.at);
  // The coordinate of a threshold depends on the data.
  for (int i = 0; i < out.size(); ++i)
    out[i] = scratch.at.gradient[i] / likelihood.coordinate(i).rate(original.parameters[i]);
  for (int i : original.held) out[i] = 0;
}

// Takes that step from the pass that gave the scores, if it is short enough to need no safeguard.
bool step_from_scores(likelihood::Likelihood& likelihood, Scratch& scratch) {
  auto& [x, step, start, at, factor] = scratch;
  if (factor.compute(-at.hessian).info() != Eigen::Success) return false;
  step = factor.solve(at.gradient);
  if (!(at.gradient.dot(step) < 0.1 * likelihood.observations())) return false;
  x += step;
  for (int i = 0; i < x.size(); ++i) {
    const optimize::Axis axis = likelihood.axis(i);
    if (!(x[i] > axis.lower && x[i] < axis.upper) || (axis.unit_free && std::abs(step[i]) > 0.5))
      return false;
    if (!(factor.matrixLLT()(i, i) > 1e-3 * std::sqrt(-at.hessian(i, i)))) return false;
  }
  likelihood.parameters(x, start);
  return true;
}

// What a search without a maximum still says, if only coefficients are to blame.
void salvage(estimate::Subject& subject, const Estimate& lost, Eigen::Ref<Vector> out) {
  if (lost.directions.size() == 0 || lost.culprits.empty() || !lost.held.empty() || !lost.limits.empty())
    return;
  likelihood::Likelihood& likelihood = subject.likelihood();
  const auto is_coefficient = [&](estimate::Culprit one) { return likelihood.is_coefficient(one.parameter); };
  if (!std::ranges::all_of(lost.culprits, is_coefficient)) return;
  Vector x, estimates;
  Matrix jacobian;
  likelihood.anchor_at(lost.parameters, true, x);
  likelihood.report(x, estimates, &jacobian);
  const Matrix moves = jacobian.rowwise().normalized() * lost.directions.colwise().normalized();
  for (int k = 0; k < out.size(); ++k) {
    if (lost.status == Status::unidentified) {
      if (moves.row(k).norm() < 1e-6) out[k] = estimates[k];
    } else if (std::abs(moves(k, 0)) > 1e-3) {
      out[k] = moves(k, 0) * INFINITY;
    }
  }
}

double value_of(const Quantity& quantity, estimate::Subject& subject, const Estimate& refit,
                const Vector& estimates) {
  const estimate::Derived& derived = *quantity.at(refit.limits);
  Matrix slopes;
  if (!derived.reads_parameters()) return derived.values_at(estimates, slopes)[0];
  if (!refit.is_maximum()) return NAN;
  likelihood::Likelihood& likelihood = subject.likelihood(refit.limits);
  Vector x;
  likelihood.anchor_at(refit.parameters, true, x);
  estimate::DerivedEvaluator evaluator(derived, likelihood);
  evaluator.move_to(x, optimize::Order::value);
  return evaluator.values()[0];
}

}  // namespace

Refits bootstrap(const Resampling& resampling, const Estimate& original, const estimate::Procedure& procedure,
                 const Wanted& wanted, const Replication& replication) {
  const Vector start = warm_start(original);
  const estimate::Procedure automatic{.constraints = procedure.constraints};
  Refits refits{Matrix::Constant(original.estimates.size(), replication.count, NAN),
                Matrix::Constant(std::ssize(wanted.quantities), replication.count, NAN),
                Matrix::Zero(original.parameters.size(), replication.count),
                std::vector<Status>(replication.count)};
  std::vector<Scratch> scratch(engine::kMaxThreads);
  for_each_replicate(resampling, replication, [&](std::int64_t index, estimate::Subject& subject, int seat) {
    Scratch& own = scratch[seat];
    const bool is_scored = !procedure.constraints && begins_with_newton(subject, original);
    if (is_scored) write_scores(subject, original, optimize::Order::hessian, own, refits.scores.col(index));
    const bool has_stepped = is_scored && step_from_scores(subject.likelihood(), own);
    const Estimate& refit = subject.search(has_stepped ? own.start : start, automatic);
    refits.statuses[index] = refit.status;
    auto estimates = refits.estimates.col(index);
    if (refit.is_maximum()) {
      estimates = refit.estimates;
    } else if (!procedure.constraints) {
      salvage(subject, refit, estimates);
    }
    for (int k : wanted.angles) {
      const double centre = original.estimates[k];
      if (std::isfinite(centre))
        estimates[k] = centre + std::remainder(estimates[k] - centre, 2 * std::numbers::pi);
    }
    const bool has_values = !estimates.array().isNaN().all();
    for (int k = 0; has_values && k < refits.quantities.rows(); ++k)
      refits.quantities(k, index) = value_of(*wanted.quantities[k], subject, refit, estimates);
    if (!is_scored && refits.scores.size() > 0 && refit.status < Status::invalid)
      write_scores(subject, original, optimize::Order::gradient, own, refits.scores.col(index));
  });
  return refits;
}

}  // namespace wilks::inference
