#include "estimate/ascent.hpp"

#include <algorithm>
#include <utility>

#include "estimate/constraints.hpp"
#include "estimate/delta_method.hpp"
#include "estimate/rounding.hpp"
#include "optimize/held.hpp"
#include "optimize/ridge.hpp"

namespace wilks::estimate {

using likelihood::Edge;
using optimize::Order;
using optimize::Stop;

namespace {

// Past this inflation of a variance, rounding leaves a standard error fewer than four digits.
constexpr double kMaxInflation = 1e12;

// A change of the log-likelihood that matters to no inference. Weights may add up to less than one row.
double negligible(const optimize::Objective& objective) {
  return 1e-3 * std::min(1.0, objective.observations());
}

constexpr int kManyCoordinates = 100;

int sign(double x) { return (x > 0) - (x < 0); }

// Curvature can die away on the way to infinity before the gains do. Along the part of the coefficients' path
// that is now flat, the value then stays level on one side only, unlike on a ridge. Returns that way, if any.
Vector flat_way_out(likelihood::Likelihood& likelihood, const optimize::Search& search, const Vector& start,
                    const optimize::Newton& newton) {
  Vector metric(start.size());
  for (int i = 0; i < start.size(); ++i) metric[i] = 1 / (newton.typical(i) * newton.typical(i));
  for (double flatness = 1e-9; flatness < likelihood.observations(); flatness *= 100) {
    // Each damped solution shrinks the parts that have more curvature than the damping.
    optimize::Evaluation at = search.at;
    at.hessian.diagonal() -= flatness * metric;
    optimize::Curvature damped;
    damped.factor(at, likelihood.observations());
    Vector way = search.x - start;
    for (int round = 0; round < 3; ++round) {
      way = flatness * metric.cwiseProduct(way.array().isFinite().select(way, 0).matrix());
      damped.solve_in_place(way);
    }
    for (int i = 0; i < way.size(); ++i) way[i] = likelihood.is_coefficient(i) ? way[i] : 0;
    if (way.isZero(0)) break;
    const auto holds_up = [&](double multiple) {
      likelihood.evaluate(search.x + multiple * way, Order::value, at);
      return at.value > search.at.value - 1e-3 * negligible(likelihood) - 1e-12 * std::abs(search.at.value);
    };
    for (double reach : {4, 64}) {
      const bool ahead = holds_up(reach), behind = holds_up(-reach);
      if (ahead != behind) return ahead ? way : Vector(-way);
      if (!ahead) break;
    }
  }
  return {};
}

}  // namespace

void Ascent::hold(int i, Hold why, double reported) {
  holds_[i] = why;
  held_.push_back(i);
  reported_x_[i] = reported;
}

bool Ascent::is_on_boundary() const {
  return std::ranges::any_of(
      holds_, [](Hold why) { return why == Hold::edge || why == Hold::rounding || why == Hold::bound; });
}

bool Ascent::evaluate(Order order) {
  optimize::Held(*likelihood_, held_).evaluate(search_.x, order, search_.at);
  ++search_.passes;
  return search_.at.is_finite(order);
}

void Ascent::record() {
  if (!options_->keep_history) return;
  likelihood_->report(search_.x, scratch_, nullptr);
  out_->history.push_back(search_.at.value);
  out_->history.insert(out_->history.end(), scratch_.begin(), scratch_.end());
}

// Frees the first coordinate whose slope points away from its bound.
bool Ascent::release_a_bound() {
  if (std::ranges::find(holds_, Hold::bound) == holds_.end()) return false;
  optimize::Evaluation at;
  likelihood_->evaluate(search_.x, Order::hessian, at);
  for (int i : held_) {
    const double inward = search_.x[i] == likelihood_->axis(i).lower ? at.gradient[i] : -at.gradient[i];
    if (holds_[i] == Hold::bound && inward > 1e-6 * std::sqrt(std::abs(at.hessian(i, i)))) {
      holds_[i] = Hold::free;
      std::erase(held_, int{i});
      return true;
    }
  }
  return false;
}

// Far from zero, the gap to the nearest observation runs out of digits before the search is seen to drift.
bool Ascent::reach_the_support() {
  for (int i = 0; i < likelihood_->size(); ++i) {
    const likelihood::Coordinate& coordinate = likelihood_->coordinate(i);
    const bool is_upper = coordinate.upper_edge == Edge::support;
    if (holds_[i] != Hold::free || !(is_upper || coordinate.lower_edge == Edge::support)) continue;
    if (likelihood_->resolution(search_.x, i) < 1e-3) continue;
    Vector x = search_.x;
    x[i] = is_upper ? INFINITY : -INFINITY;
    optimize::Evaluation at;
    likelihood_->evaluate(x, Order::value, at);
    if (!std::isfinite(at.value) || at.value < search_.at.value) continue;
    hold(i, Hold::exact, search_.x[i] = x[i]);
    return true;
  }
  return false;
}

// Holds a coordinate that has drifted into rounding at the last point where its slope could be trusted.
bool Ascent::stop_short_of_rounding() {
  for (int i = 0; i < likelihood_->size(); ++i) {
    const likelihood::Coordinate& coordinate = likelihood_->coordinate(i);
    const double travelled = search_.x[i] - start_x_[i];
    const Edge ahead = travelled < 0 ? coordinate.lower_edge : coordinate.upper_edge;
    if (holds_[i] != Hold::free || ahead != Edge::space || std::abs(travelled) < 2) continue;
    const bool is_weak = std::abs(search_.at.hessian(i, i)) < 1e-3 * likelihood_->observations();
    if ((is_weak || std::abs(travelled) > 8) &&
        retreat_from_rounding(*likelihood_, search_.x, i, start_x_[i])) {
      hold(i, Hold::rounding, std::copysign(INFINITY, travelled));
      return true;
    }
  }
  return false;
}

// The gain that is left on such a way is the Newton decrement. It must be small, and lie ahead.
std::optional<Status> Ascent::judge_ways_to_edges() {
  if (std::ranges::find(holds_, Hold::rounding) == holds_.end()) return {};
  optimize::Evaluation at;
  likelihood_->evaluate(search_.x, Order::hessian, at);
  for (int i : held_) {
    if (holds_[i] != Hold::rounding) continue;
    const double slope = at.gradient[i], left = slope * slope / -at.hessian(i, i);
    if (!(slope * reported_x_[i] > 0)) return Status::failed;
    if (!(left > 0 && left < 0.1)) return out_->culprits.push_back({i, sign(slope)}), Status::unbounded;
    search_.at.value += left, out_->unreached += left;
  }
  if (std::abs(search_.at.value) < negligible(*likelihood_)) return Status::unbounded;  // see judge_drift
  return {};
}

std::optional<Status> Ascent::judge_maximum() {
  if (release_a_bound()) return {};
  newton_.curvature().invert(covariance_);
  for (int i = 0; i < likelihood_->size(); ++i) {
    if (holds_[i] != Hold::free) continue;
    const double curvature = -search_.at.hessian(i, i), resolution = likelihood_->resolution(search_.x, i);
    // Only rounding stops a density that has become as narrow as the spacing of doubles.
    if (curvature * resolution * resolution > likelihood_->observations()) return Status::unbounded;
    if (curvature * covariance_(i, i) > kMaxInflation) return judge_flat();
    if (has_no_effect(*likelihood_, search_, covariance_, i)) {
      search_.at.hessian.row(i).setZero();
      search_.at.hessian.col(i).setZero();
      search_.at.gradient[i] = 0;
      return judge_flat();
    }
  }
  if (const auto status = judge_ways_to_edges()) return status;
  return is_on_boundary() ? Status::boundary : Status::converged;
}

// The supremum is finite, and some coordinates are on their way to an end of their range.
std::optional<Status> Ascent::judge_drift() {
  const Vector& step = search_.step;
  for (int i = 0; i < step.size(); ++i) {
    const double travelled = std::abs(search_.x[i] - start_x_[i]);
    const double least = likelihood_->axis(i).unit_free ? 1e-2 : 1e-3 * (travelled + newton_.typical(i));
    if (std::abs(step[i]) > least) out_->culprits.push_back({i, sign(step[i])});
  }
  if (out_->culprits.empty()) return judge_flat();
  if (search_.at.gradient.dot(step) > negligible(*likelihood_)) return Status::unbounded;

  const double value = search_.at.value;
  bool reached_all = true;
  for (const auto& [i, direction] : out_->culprits) {
    const likelihood::Coordinate& coordinate = likelihood_->coordinate(i);
    const Edge edge = direction < 0 ? coordinate.lower_edge : coordinate.upper_edge;
    if (edge == Edge::none) return Status::unbounded;
    hold(i, edge == Edge::support ? Hold::exact : Hold::edge, direction * INFINITY);
    // Stand on the edge itself if the formula allows it, and else as near as the search has come.
    const double near = std::exchange(search_.x[i], reported_x_[i]);
    const bool is_finite = std::isfinite(coordinate.value(search_.x[i]));
    if (is_finite && evaluate() && search_.at.value > value - negligible(*likelihood_)) continue;
    search_.x[i] = near;
    search_.at.value = value;
    // A textbook formula is 0 * log(0) where one count is certain.
    reached_all &= is_finite && likelihood_->is_discrete();
  }
  // Every observation has become certain, in a limit that is no distribution.
  if (!reached_all && std::abs(value) < negligible(*likelihood_)) return Status::unbounded;
  out_->culprits.clear();
  return {};
}

std::optional<Status> Ascent::judge_flat() {
  if (judge_failure() == Status::unbounded) return Status::unbounded;
  const std::vector<int> flat = optimize::Curvature::undetermined(search_.at, likelihood_->observations());
  const bool has_edge = std::ranges::find(holds_, Hold::edge) != holds_.end();
  bool progress = false;
  for (int i : flat) {
    if (holds_[i] != Hold::free) continue;
    has_edge ? hold(i, Hold::meaningless, NAN) : out_->culprits.push_back({i});
    progress = has_edge;
  }
  if (progress) return {};
  if (const Vector way = flat_way_out(*likelihood_, search_, start_x_, newton_); way.size() > 0) {
    search_.step = way;
    std::erase_if(out_->culprits, [&](const Culprit& one) { return way[one.parameter] == 0; });
    for (Culprit& culprit : out_->culprits) culprit.direction = sign(way[culprit.parameter]);
    return Status::unbounded;
  }
  const bool is_certain =
      std::abs(search_.at.value) < 1e-9 && search_.iterations > 0 && likelihood_->observations() > 1;
  return is_certain ? Status::unbounded : Status::unidentified;
}

// Tells a likelihood that is still rising, far from the start or against rounding itself, from a lost search.
Status Ascent::judge_failure() {
  for (int i = 0; i < likelihood_->size(); ++i) {
    if (holds_[i] != Hold::free) continue;
    const double slope = search_.at.gradient[i], travelled = search_.x[i] - start_x_[i];
    const double far = likelihood_->axis(i).unit_free ? 15 : 1e8 * newton_.typical(i);
    const bool overflows =
        likelihood_->axis(i).unit_free && std::abs(travelled) > 300 && slope * travelled > 0;
    if (overflows || (std::abs(travelled) > far && slope * travelled > negligible(*likelihood_)) ||
        std::abs(slope) * likelihood_->resolution(search_.x, i) > negligible(*likelihood_)) {
      out_->culprits.push_back({i, sign(slope)});
    }
  }
  return out_->culprits.empty() ? Status::failed : Status::unbounded;
}

// A verdict, or nothing if the search is to go on with other coordinates held.
std::optional<Status> Ascent::judge(Stop stop) {
  if (stop != Stop::bound && stop != Stop::halted && (reach_the_support() || stop_short_of_rounding()))
    return {};
  switch (stop) {
    case Stop::maximum:
      return judge_maximum();
    case Stop::drifting:
      return judge_drift();
    case Stop::flat:
      return release_a_bound() ? std::nullopt : judge_flat();
    case Stop::bound: {
      const int i = search_.bound;
      search_.x[i] = search_.step[i] > 0 ? likelihood_->axis(i).upper : likelihood_->axis(i).lower;
      hold(i, Hold::bound, search_.x[i]);
      return {};
    }
    case Stop::halted:
    case Stop::diverged:
      judge_failure();
      return Status::unbounded;
    default:
      return judge_failure();
  }
}

Stop Ascent::finish(optimize::Objective& objective, const optimize::Observer& observer) {
  const int before = search_.iterations;
  Stop stop = newton_.run(objective, search_, observer, options_->good_enough, false);
  const bool is_in_doubt = stop == Stop::drifting || stop == Stop::flat;
  if (stop == Stop::exhausted || (is_in_doubt && newton_.has_crawled())) {
    search_.typical =
        Vector::NullaryExpr(objective.size(), [&](Eigen::Index i) { return newton_.typical(i); });
    stop = optimize::follow_ridge(objective, search_, observer)
               ? newton_.run(objective, search_, observer, options_->good_enough)
               : Stop::halted;
  }
  out_->newton_steps += search_.iterations - before;
  return stop;
}

Status Ascent::search() {
  const optimize::Observer observer = [this](const optimize::Search& search) {
    record();
    return !likelihood_->is_degenerate(search.x);
  };
  optimize::Held objective(*likelihood_, held_);
  const optimize::Method method = options_->procedure.method;
  const bool is_newton = method == optimize::Method::automatic || method == optimize::Method::newton;
  for (int round = 0; round < 10 + 4 * likelihood_->size(); ++round) {
    if (!evaluate(is_newton ? Order::hessian : Order::gradient)) break;
    if (round == 0) record();
    Stop stop = is_newton ? Stop::stalled : optimize::iterate(method, objective, search_, observer);
    // Whichever method ran, Newton's judges the result, and goes on if it is no maximum.
    if (stop != Stop::bound) {
      if (!is_newton && !evaluate()) break;
      stop = finish(objective, observer);
    }
    if (const auto status = judge(stop)) return *status;
  }
  return search_.at.value == INFINITY ? Status::unbounded : Status::failed;
}

void Ascent::report() {
  Estimate& out = *out_;
  likelihood_->parameters(search_.x, out.parameters);
  out.held = held_;
  out.value = search_.at.value;
  out.loglik = out.value - likelihood_->log_prior(search_.x);
  out.iterations = search_.iterations;
  out.passes = search_.passes;
  out.active_constraints = static_cast<int>(std::ranges::count(holds_, Hold::bound));
  likelihood_->report(search_.x, out.estimates, &jacobian_);
  const Eigen::Index count = out.estimates.size();
  out.errors.setConstant(count, NAN);
  out.correlation.setConstant(count, count, NAN);
  out.directions.resize(0, 0);
  if (out.status == Status::unbounded) out.directions = search_.step;
  if (out.status == Status::unidentified) {
    out.directions = optimize::Curvature::flat_directions(search_.at, out.observations);
  }
  if (!out.is_maximum()) return;

  for (int i : held_) jacobian_.col(i).setZero();
  set_errors(jacobian_, covariance_, out);

  if (held_.empty()) return;
  scratch_ = search_.x;
  for (int i : held_) {
    scratch_[i] = reported_x_[i];
    if (holds_[i] != Hold::exact) out.culprits.push_back({i});
  }
  likelihood_->report(scratch_, out.estimates, nullptr);
}

void Ascent::run(likelihood::Likelihood& likelihood, const Vector& start, const AscentOptions& options,
                 Estimate& out) {
  if (options.procedure.constraints) return ascend_constrained(likelihood, start, options, out);
  likelihood_ = &likelihood, options_ = &options, out_ = &out;
  out.culprits.clear(), out.history.clear(), out.limits.clear(), out.remark.clear();
  out.start = start;
  out.unreached = 0;
  out.observations = likelihood.observations();
  likelihood.anchor_at(start, options.from_maximum, search_.x);
  search_.iterations = search_.passes = out.newton_steps = 0;
  search_.typical.resize(0);
  search_.step.setZero(likelihood.size());
  start_x_ = reported_x_ = search_.x;
  holds_.assign(likelihood.size(), Hold::free);
  held_.clear();
  for (int i : options.kinked) hold(i, Hold::exact, search_.x[i]);
  for (int i = 0; i < likelihood.size(); ++i) {
    if (!std::isinf(search_.x[i]) || holds_[i] != Hold::free) continue;
    const likelihood::Coordinate& coordinate = likelihood.coordinate(i);
    const Edge edge = search_.x[i] < 0 ? coordinate.lower_edge : coordinate.upper_edge;
    hold(i, edge == Edge::support ? Hold::exact : Hold::edge, search_.x[i]);
  }
  out.status = search();
  if (likelihood.size() > kManyCoordinates) newton_ = {};  // its matrices make room for those of the errors
  report();
}

}  // namespace wilks::estimate
