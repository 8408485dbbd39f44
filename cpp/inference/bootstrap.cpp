#include "inference/bootstrap.hpp"

#include <numbers>

#include "engine/threads.hpp"

namespace wilks::inference {

using estimate::Status;

namespace {

struct Scratch {
  Vector x;
  optimize::Evaluation at;
};

void write_scores(estimate::Subject& subject, const Estimate& original, Scratch& scratch,
                  Eigen::Ref<Vector> out) {
  likelihood::Likelihood& likelihood = subject.likelihood(original.limits);
  likelihood.anchor_at(original.parameters, true, scratch.x);
  likelihood.evaluate(scratch.x, optimize::Order::gradient, scratch.at);
  // The coordinate of a threshold depends on the data.
  for (int i = 0; i < out.size(); ++i)
    out[i] = scratch.at.gradient[i] / likelihood.coordinate(i).rate(original.parameters[i]);
  for (int i : original.held) out[i] = 0;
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
    const Estimate& refit = subject.search(start, automatic);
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
    if (refits.scores.size() > 0 && refit.status < Status::invalid)
      write_scores(subject, original, scratch[seat], refits.scores.col(index));
  });
  return refits;
}

}  // namespace wilks::inference
