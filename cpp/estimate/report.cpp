#include "estimate/report.hpp"

#include "estimate/delta_method.hpp"

namespace wilks::estimate {
namespace {

// Users see a held coordinate at the edge that it was heading for, and not where the search left it.
void report_held(const Trail& trail, Estimate& out) {
  Vector x = trail.search.x;
  for (int i : trail.held) {
    x[i] = trail.reported_x[i];
    if (trail.holds[i] != Hold::exact) out.culprits.push_back({i});
  }
  trail.likelihood->report(x, out.estimates, nullptr);
}

// Estimates that are sorted, as a mixture's are, may change places once those without meaning are NaN.
void follow_sorting(const Trail& trail, Matrix& jacobian) {
  Vector x = trail.search.x, estimates;
  for (int i : trail.held) {
    if (trail.holds[i] == Hold::meaningless) x[i] = NAN;
  }
  Matrix sorted;
  trail.likelihood->report(x, estimates, &sorted);
  for (int i : trail.held) sorted.col(i).setZero();
  if (sorted.allFinite()) jacobian = sorted;
}

}  // namespace

void report(const Trail& trail, Matrix& jacobian, Estimate& out) {
  likelihood::Likelihood& likelihood = *trail.likelihood;
  const optimize::Search& search = trail.search;
  likelihood.parameters(search.x, out.parameters);
  out.held = trail.held;
  out.value = search.at.value;
  out.loglik = out.value - likelihood.log_prior(search.x);
  out.iterations = search.iterations;
  out.passes = search.passes;
  out.active_constraints = static_cast<int>(std::ranges::count(trail.holds, Hold::bound));
  likelihood.report(search.x, out.estimates, &jacobian);
  const Eigen::Index count = out.estimates.size();
  out.errors.setConstant(count, NAN);
  out.correlation.setConstant(count, count, NAN);
  out.directions.resize(0, 0);
  if (out.status == Status::unbounded) out.directions = search.step;
  if (out.status == Status::unidentified) {
    out.directions = optimize::Curvature::flat_directions(search.at, out.observations);
  }
  if (!out.is_maximum()) return;

  for (int i : trail.held) jacobian.col(i).setZero();
  if (trail.has(Hold::meaningless)) follow_sorting(trail, jacobian);
  set_errors(jacobian, trail.covariance, out);
  if (!trail.held.empty()) report_held(trail, out);
}

}  // namespace wilks::estimate
