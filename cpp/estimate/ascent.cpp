#include "estimate/ascent.hpp"

#include "estimate/constrained_ascent.hpp"
#include "estimate/judge.hpp"
#include "estimate/report.hpp"
#include "optimize/held.hpp"
#include "optimize/ridge.hpp"

namespace wilks::estimate {

using optimize::Order;
using optimize::Stop;

constexpr int kManyCoordinates = 100;

void Ascent::record() {
  if (!options_->keep_history) return;
  trail_.likelihood->report(trail_.search.x, scratch_, nullptr);
  out_->history.push_back(trail_.search.at.value);
  out_->history.insert(out_->history.end(), scratch_.begin(), scratch_.end());
}

// Newton's method, which follows a curved ridge by its profile if its own steps only crawl.
Stop Ascent::finish(optimize::Objective& objective, const optimize::Observer& observer) {
  optimize::Search& search = trail_.search;
  optimize::Newton& newton = trail_.newton;
  const int before = search.iterations;
  Stop stop = newton.run(objective, search, observer, options_->good_enough, false);
  const bool is_in_doubt = stop == Stop::drifting || stop == Stop::flat;
  if (stop == Stop::exhausted || (is_in_doubt && newton.has_crawled())) {
    search.typical = Vector::NullaryExpr(objective.size(), [&](Eigen::Index i) { return newton.typical(i); });
    stop = optimize::follow_ridge(objective, search, observer)
               ? newton.run(objective, search, observer, options_->good_enough)
               : Stop::halted;
  }
  out_->newton_steps += search.iterations - before;
  return stop;
}

Status Ascent::search() {
  bool is_pointless = false;
  const optimize::Observer observer = [&](const optimize::Search& search) {
    record();
    is_pointless = options_->is_pointless && options_->is_pointless(search.x);
    return !is_pointless && !trail_.likelihood->is_degenerate(search.x);
  };
  optimize::Held objective(*trail_.likelihood, trail_.held);
  const optimize::Method method = options_->procedure.method;
  const bool is_newton = method == optimize::Method::automatic || method == optimize::Method::newton;
  for (int round = 0; round < 10 + 4 * trail_.size(); ++round) {
    if (!trail_.evaluate(is_newton ? Order::hessian : Order::gradient)) break;
    if (round == 0) record();
    Stop stop = is_newton ? Stop::stalled : optimize::iterate(method, objective, trail_.search, observer);
    // Whichever method ran, Newton's judges the result, and goes on if it is no maximum.
    if (stop != Stop::bound) {
      if (!is_newton && !trail_.evaluate()) break;
      stop = finish(objective, observer);
    }
    if (is_pointless) return Status::failed;
    if (const auto status = judge(stop, trail_, *out_)) return *status;
  }
  return trail_.search.at.value == INFINITY ? Status::unbounded : Status::failed;
}

void Ascent::run(likelihood::Likelihood& likelihood, const Vector& start, const AscentOptions& options,
                 Estimate& out) {
  if (options.procedure.constraints) return ascend_constrained(likelihood, start, options, out);
  options_ = &options, out_ = &out;
  out.culprits.clear(), out.history.clear(), out.limits.clear(), out.remark.clear();
  out.multipliers.resize(0);
  out.start = start;
  out.is_on_curved_ridge = false;
  out.unreached = out.newton_steps = 0;
  out.observations = likelihood.observations();
  trail_.begin(likelihood, start, options.from_maximum, options.kinked);
  out.status = search();
  if (trail_.size() > kManyCoordinates) trail_.newton = {};  // its matrices make room for those of the errors
  report(trail_, jacobian_, out);
}

}  // namespace wilks::estimate
