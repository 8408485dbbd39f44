#include "estimate/judge.hpp"

#include <utility>

#include "estimate/delta_method.hpp"
#include "estimate/flatness.hpp"
#include "estimate/rounding.hpp"

namespace wilks::estimate {
namespace {

using likelihood::Edge;
using optimize::Order;
using optimize::Stop;

int sign(double x) { return (x > 0) - (x < 0); }

// A method for each way in which a search can stop.
class Judge {
 public:
  Judge(Trail& trail, Estimate& out)
      : trail_(trail),
        likelihood_(*trail.likelihood),
        search_(trail.search),
        out_(out),
        negligible_(negligible(likelihood_)) {}

  std::optional<Status> maximum();
  std::optional<Status> drift();
  std::optional<Status> flat();
  Status failure();

 private:
  std::optional<Status> ways_to_edges();
  std::optional<Status> move_to_edges();
  Status curved_ridge();

  Trail& trail_;
  likelihood::Likelihood& likelihood_;
  optimize::Search& search_;
  Estimate& out_;
  const double negligible_;
};

std::optional<Status> Judge::maximum() {
  if (trail_.release_a_bound()) return {};
  trail_.newton.curvature().invert(trail_.covariance);
  for (int i = 0; i < likelihood_.size(); ++i) {
    if (!trail_.is_free(i)) continue;
    const double curvature = -search_.at.hessian(i, i), resolution = likelihood_.resolution(search_.x, i);
    // Only rounding stops a density that has become as narrow as the spacing of doubles.
    if (curvature * resolution * resolution > likelihood_.observations()) return Status::unbounded;
    if (curvature * trail_.covariance(i, i) > kMaxInflation) return flat();
    if (has_no_effect(likelihood_, search_, trail_.covariance, i)) {
      search_.at.hessian.row(i).setZero();
      search_.at.hessian.col(i).setZero();
      search_.at.gradient[i] = 0;
      return flat();
    }
  }
  if (const auto status = ways_to_edges()) return status;
  const bool is_on_boundary = trail_.has(Hold::edge) || trail_.has(Hold::rounding) || trail_.has(Hold::bound);
  return is_on_boundary ? Status::boundary : Status::converged;
}

// The gain that is left on such a way is the Newton decrement. It must be small, and lie ahead.
std::optional<Status> Judge::ways_to_edges() {
  if (!trail_.has(Hold::rounding)) return {};
  optimize::Evaluation at;
  likelihood_.evaluate(search_.x, Order::hessian, at);
  for (int i : trail_.held) {
    if (trail_.holds[i] != Hold::rounding) continue;
    const double slope = at.gradient[i], left = slope * slope / -at.hessian(i, i);
    if (!(slope * trail_.reported_x[i] > 0)) return Status::failed;
    // Along a ridge, the curvature of one coordinate overstates how soon the slope dies away.
    if (!(left > 0 && left < 0.1 && std::abs(slope) < 0.5))
      return out_.culprits.push_back({i, sign(slope)}), Status::unbounded;
    search_.at.value += left, out_.unreached += left;
  }
  if (std::abs(search_.at.value) < negligible_) return Status::unbounded;  // see drift
  return {};
}

// The supremum is finite, and some coordinates are on their way to an end of their range.
std::optional<Status> Judge::drift() {
  const Vector& step = search_.step;
  for (int i = 0; i < step.size(); ++i) {
    const double travelled = std::abs(trail_.travelled(i));
    const double least = likelihood_.axis(i).unit_free ? 1e-2 : 1e-3 * (travelled + trail_.newton.typical(i));
    if (std::abs(step[i]) > least) out_.culprits.push_back({i, sign(step[i])});
  }
  if (out_.culprits.empty()) return flat();
  if (is_on_curved_ridge(trail_, step)) return curved_ridge();
  if (search_.at.gradient.dot(step) > negligible_) return Status::unbounded;
  return move_to_edges();
}

// Holds the culprits of a drift at the ends that they were heading for.
std::optional<Status> Judge::move_to_edges() {
  const double value = search_.at.value;
  bool reached_all = true;
  for (const auto& [i, direction] : out_.culprits) {
    if (trail_.edge_towards(i, direction) == Edge::none) return Status::unbounded;
    trail_.hold_at_end(i, direction);
    // Stand on the edge itself if the formula allows it, and else as near as the search has come.
    const double near = std::exchange(search_.x[i], trail_.reported_x[i]);
    const bool is_finite = std::isfinite(likelihood_.coordinate(i).value(search_.x[i]));
    if (is_finite && trail_.evaluate() && search_.at.value > value - negligible_) continue;
    search_.x[i] = near;
    search_.at.value = value;
    // A textbook formula is 0 * log(0) where one count is certain.
    reached_all &= is_finite && likelihood_.is_discrete();
  }
  // Every observation has become certain, in a limit that is no distribution.
  if (!reached_all && std::abs(value) < negligible_) return Status::unbounded;
  out_.culprits.clear();
  return {};
}

std::optional<Status> Judge::flat() {
  if (failure() == Status::unbounded) return Status::unbounded;
  const std::vector<int> undetermined =
      optimize::Curvature::undetermined(search_.at, likelihood_.observations());
  const bool has_edge = trail_.has(Hold::edge);
  bool progress = false;
  for (int i : undetermined) {
    if (!trail_.is_free(i)) continue;
    has_edge ? trail_.hold(i, Hold::meaningless, NAN) : out_.culprits.push_back({i});
    progress = has_edge;
  }
  if (progress) return {};
  if (is_on_curved_ridge(trail_,
                         optimize::Curvature::flat_directions(search_.at, likelihood_.observations()).col(0)))
    return curved_ridge();
  if (const Vector way = flat_way_out(trail_); way.size() > 0) {
    search_.step = way;
    std::erase_if(out_.culprits, [&](const Culprit& one) { return way[one.parameter] == 0; });
    for (Culprit& culprit : out_.culprits) culprit.direction = sign(way[culprit.parameter]);
    return Status::unbounded;
  }
  const bool is_certain =
      std::abs(search_.at.value) < 1e-9 && search_.iterations > 0 && likelihood_.observations() > 1;
  return is_certain ? Status::unbounded : Status::unidentified;
}

// A ridge that bends has at least two coordinates, though only one may be moving here.
Status Judge::curved_ridge() {
  if (out_.culprits.size() < 2) {
    out_.culprits.clear();
    for (int i = 0; i < trail_.size(); ++i) {
      if (trail_.is_free(i)) out_.culprits.push_back({i});
    }
  }
  out_.is_on_curved_ridge = true;
  return Status::unidentified;
}

// Tells a likelihood that is still rising, far from the start or against rounding itself, from a lost search.
Status Judge::failure() {
  for (int i = 0; i < likelihood_.size(); ++i) {
    if (!trail_.is_free(i)) continue;
    const double slope = search_.at.gradient[i], travelled = trail_.travelled(i);
    const double far = likelihood_.axis(i).unit_free ? 15 : 1e8 * trail_.newton.typical(i);
    const bool overflows =
        likelihood_.axis(i).unit_free && std::abs(travelled) > 300 && slope * travelled > 0;
    if (overflows || (std::abs(travelled) > far && slope * travelled > negligible_) ||
        std::abs(slope) * likelihood_.resolution(search_.x, i) > negligible_) {
      out_.culprits.push_back({i, sign(slope)});
    }
  }
  return out_.culprits.empty() ? Status::failed : Status::unbounded;
}

}  // namespace

std::optional<Status> judge(Stop stop, Trail& trail, Estimate& out) {
  if (stop == Stop::bound) return trail.hold_at_bound(), std::nullopt;
  if (stop != Stop::halted && (trail.reach_the_support() || trail.stop_short_of_rounding())) return {};
  Judge judge(trail, out);
  switch (stop) {
    case Stop::maximum:
      return judge.maximum();
    case Stop::drifting:
      return judge.drift();
    case Stop::flat:
      return trail.release_a_bound() ? std::nullopt : judge.flat();
    case Stop::halted:
    case Stop::diverged:
      judge.failure();  // for its culprits
      return Status::unbounded;
    default:
      return judge.failure();
  }
}

}  // namespace wilks::estimate
