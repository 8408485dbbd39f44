#include "inference/bootstrap.hpp"

#include "engine/threads.hpp"

namespace wilks::inference {

using estimate::Estimate;
using estimate::Matrix;
using estimate::Status;
using estimate::Vector;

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

}  // namespace

Refits bootstrap(const Resampling& resampling, const Estimate& original, const estimate::Procedure& procedure,
                 const Replication& replication) {
  const Vector start = warm_start(resampling, original);
  const estimate::Procedure automatic{.constraints = procedure.constraints};
  Refits refits{
      Matrix::Constant(original.estimates.size(), replication.count, NAN),
      Matrix::Zero(resampling.keeps_parameters() ? original.parameters.size() : 0, replication.count),
      std::vector<Status>(replication.count)};
  std::vector<Scratch> scratch(engine::kMaxThreads);
  for_each_replicate(resampling, replication, [&](std::int64_t index, estimate::Subject& subject, int seat) {
    const Estimate& refit = subject.search(start, automatic);
    refits.statuses[index] = refit.status;
    if (refit.is_maximum()) {
      refits.estimates.col(index) = refit.estimates;
    } else if (!procedure.constraints) {
      salvage(subject, refit, refits.estimates.col(index));
    }
    if (refits.scores.size() > 0 && refit.status < Status::invalid)
      write_scores(subject, original, scratch[seat], refits.scores.col(index));
  });
  return refits;
}

}  // namespace wilks::inference
