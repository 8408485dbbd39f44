// The method of multipliers. Each round maximises the augmented Lagrangian by an ordinary ascent, which deals
// with bounds, edges and saddles, and then takes a Newton step on the KKT conditions. A definite Hessian of
// the augmented Lagrangian proves the reduced Hessian definite, so the last ascent's verdict carries over.
#include "estimate/constrained_ascent.hpp"

#include <utility>

#include "estimate/delta_method.hpp"
#include "estimate/feasibility.hpp"
#include "estimate/kkt.hpp"

namespace wilks::estimate {

using optimize::Order;

namespace {

constexpr int kMaxRounds = 40;
constexpr int kMaxFailures = 4;  // ascents without a maximum
constexpr int kPatience = 3;     // slow rounds before a jump onto the constraints
constexpr int kMaxSlowRounds = 12;

// Firmer penalties need fewer rounds, but make narrower valleys and cost digits.
constexpr double kFirstFirmness = 30, kMostFirmness = 1e9;

constexpr const char* kLost =
    "The search ended without a verified maximum under the constraints. Each must be smooth, have a slope "
    "where it is zero, and leave alone parameters in which the likelihood has kinks. If they do, pass a "
    "better start=.";

class ConstrainedAscent {
 public:
  ConstrainedAscent(likelihood::Likelihood& likelihood, const AscentOptions& options, Estimate& out)
      : likelihood_(likelihood),
        constraints_(*options.procedure.constraints),
        problem_(likelihood, constraints_, options.kinked),
        kkt_(problem_),
        options_(options),
        out_(out) {
    options_.procedure.constraints = nullptr;
    options_.good_enough = 0;
    for (int j = 0; j < constraints_.size(); ++j) {
      if (!constraints_.is_inequality[j]) equalities_.push_back(j);
    }
  }

  // `from_feasible` first moves the start onto the constraints, and fails unless that gives a new start.
  void run(const Vector& start, bool from_feasible);

 private:
  void search();
  bool ascend();
  bool climb();
  bool is_slow();
  bool gains(const Vector& x);
  void start_from(const Vector& x);
  void forget_progress();
  std::vector<int> start_from_feasible();
  void tighten(double factor) { firmness_ = std::min(factor * firmness_, kMostFirmness); }
  void conclude(const Vector& x);
  void set_value(Order order = Order::value);
  void judge(const Matrix& jacobian);
  void give_up(bool had_maximum);
  void fail(std::string remark);
  void fail_to_meet(const std::vector<int>& unmet);
  void fail_as_redundant(const std::vector<int>& redundant);
  std::string named(const std::vector<int>& which) const;

  likelihood::Likelihood& likelihood_;
  const Constraints& constraints_;
  Augmented problem_;
  Kkt kkt_;
  AscentOptions options_;
  Estimate& out_;
  Ascent ascent_;
  double firmness_ = kFirstFirmness;
  Vector start_, x_, previous_residuals_, first_values_;
  std::vector<double> history_;
  std::vector<int> equalities_;
  int independent_equalities_ = 0;          // at the start, which is inside the space
  int iterations_ = -1, newton_steps_ = 0;  // each round but the first begins with a step
};

std::string ConstrainedAscent::named(const std::vector<int>& which) const {
  constexpr std::size_t kMostNamed = 8;
  std::string text;
  for (std::size_t k = 0; k < which.size(); ++k) {
    if (k == kMostNamed) return text + " and " + std::to_string(which.size() - k) + " more";
    text += (k == 0 ? "" : k + 1 == which.size() ? " and " : ", ") + constraints_.labels[which[k]];
  }
  return text;
}

// The value of a point that breaks the constraints must not count against a maximum from another start.
void ConstrainedAscent::fail(std::string remark) {
  out_.status = Status::failed;
  out_.value = -INFINITY;
  out_.remark = std::move(remark);
}

void ConstrainedAscent::fail_to_meet(const std::vector<int>& unmet) {
  fail("No point was found that meets " + named(unmet) +
       ": the constraints seem to contradict each other, the bounds or the range of a parameter. "
       "If they can be met, pass a start= that meets them.");
}

void ConstrainedAscent::fail_as_redundant(const std::vector<int>& redundant) {
  fail(named(redundant) + (redundant.size() == 1
                               ? " is redundant: it has no slope at the estimate, as when the model meets it "
                                 "anyway. Leave it out, or write it so that it crosses zero."
                               : " are redundant: their gradients are linearly dependent, so that one "
                                 "follows from the others. Keep an independent set."));
}

// Returns false, with the reason as the verdict, if there was nowhere to start from.
bool ConstrainedAscent::ascend() {
  problem_.anchor_at(start_, options_.from_maximum, x_);
  const bool is_finite = problem_.weigh(x_, firmness_);
  std::vector<int> undefined = is_finite ? problem_.violated() : std::vector<int>();
  std::erase_if(undefined, [&](int j) { return std::isfinite(problem_.values()[j]); });
  if (!is_finite || !undefined.empty()) {
    out_.parameters = start_;
    likelihood_.report(x_, out_.estimates, nullptr);
    out_.loglik = NAN;
    fail(is_finite ? named(undefined) + " is not finite at the start. Pass a start= at which it is." : "");
    return false;
  }
  first_values_ = problem_.values();
  ascent_.run(problem_, start_, options_, out_);
  x_ = ascent_.x();
  iterations_ += out_.iterations + 1;
  newton_steps_ += out_.newton_steps;
  for (std::size_t row = 0; row < out_.history.size(); row += 1 + out_.estimates.size()) {
    out_.history[row] += problem_.penalty_at(&out_.history[row + 1]);
  }
  history_.insert(history_.end(), out_.history.begin(), out_.history.end());
  return true;
}

// An inequality that was weighed from afar, where its slope may be nil, can be a wall so steep that the
// ascent stalls at it. One more from there weighs it anew.
bool ConstrainedAscent::climb() {
  if (!ascend()) return false;
  if (out_.is_maximum()) return true;
  problem_.constraints_at(x_);
  bool is_at_wall = false;
  for (int j = 0; j < constraints_.size(); ++j) {
    is_at_wall |= constraints_.is_inequality[j] && std::abs(problem_.values()[j]) < 0.01 * first_values_[j];
  }
  if (!is_at_wall) return true;
  const Vector first = start_;
  start_from(x_);
  if (ascend() && out_.is_maximum()) return true;
  start_ = first;  // a verdict on where the search was heading needs the whole way
  return ascend();
}

// Whether this round has brought the constraints much less near to zero than Newton's method should.
bool ConstrainedAscent::is_slow() {
  const bool slow =
      previous_residuals_.size() > 0 &&
      kkt_.residuals().norm() > 0.2 * previous_residuals_.cwiseQuotient(problem_.scales()).norm();
  previous_residuals_.setZero(constraints_.size());
  for (int j : kkt_.active()) previous_residuals_[j] = problem_.values()[j];
  return slow;
}

// With the Hessian at x, which the next round then has at hand.
bool ConstrainedAscent::gains(const Vector& x) {
  optimize::Evaluation here, there;
  problem_.evaluate(x_, Order::value, here);
  problem_.evaluate(x, Order::hessian, there);
  return there.value >= here.value;
}

// A coordinate that has run to an edge starts over, since other multipliers may keep it inside.
void ConstrainedAscent::start_from(const Vector& x) {
  const Vector before = start_;
  problem_.parameters(x, start_);
  for (int i : ascent_.held()) {
    const optimize::Axis axis = problem_.axis(i);
    if (!std::isfinite(x[i]) || (x[i] != axis.lower && x[i] != axis.upper)) start_[i] = before[i];
  }
}

void ConstrainedAscent::forget_progress() {
  problem_.forget_multipliers();
  previous_residuals_.resize(0);
}

// Returns the constraints that could not be met, and then changes nothing.
std::vector<int> ConstrainedAscent::start_from_feasible() {
  Vector x;
  problem_.anchor_at(start_, options_.from_maximum, x);
  if (!problem_.weigh(x, firmness_)) return {};
  const std::vector<int> unmet = restore_feasibility(problem_, x);
  if (!unmet.empty()) return unmet;
  problem_.parameters(x, start_);
  forget_progress();
  return {};
}

// x is where the last Newton step leads.
void ConstrainedAscent::conclude(const Vector& x) {
  Vector before, after;
  Matrix jacobian;
  likelihood_.report(x_, before, nullptr);
  x_ = x;
  kkt_.correct(x_);
  likelihood_.report(x_, after, &jacobian);
  // Where the ascent has reported an edge instead of the point near it, that stands.
  out_.estimates = (out_.estimates.array() == before.array()).select(after, out_.estimates);
  likelihood_.parameters(x_, out_.parameters);
  set_value(Order::hessian);  // which the judgement needs
  std::isfinite(out_.value) ? judge(jacobian) : fail("");
}

void ConstrainedAscent::set_value(Order order) {
  out_.value = problem_.unpenalised(x_, order).value;
  out_.loglik = out_.value - likelihood_.log_prior(x_);
}

void ConstrainedAscent::judge(const Matrix& jacobian) {
  std::vector<int> binding = kkt_.active();
  std::erase_if(binding, [&](int j) { return !constraints_.is_inequality[j]; });
  // An edge, a bound or a limit may meet an equality by itself, through no fault of the user's.
  const bool is_inside = ascent_.held().empty() && out_.estimates.allFinite();
  const std::vector<int> redundant = is_inside ? kkt_.dependent(equalities_) : std::vector<int>();
  if (!redundant.empty()) return fail_as_redundant(redundant);
  if (const std::vector<int> flat = kkt_.undetermined(x_); !flat.empty()) {
    out_.status = Status::unidentified;
    out_.culprits.clear();
    for (int i : flat) out_.culprits.push_back({i});
    return;
  }

  Matrix factor = kkt_.covariance_factor(jacobian);
  set_errors(factor, Matrix::Identity(x_.size(), x_.size()), out_);
  // An equality that an edge has left without slope still takes a dimension from the model.
  out_.active_constraints = std::max(out_.active_constraints + kkt_.rank(), independent_equalities_);
  if (binding.empty()) return;
  out_.status = Status::boundary;
  out_.remark = named(binding) + (binding.size() == 1 ? " binds." : " bind.");
  if (kkt_.rank() < std::ssize(kkt_.active())) {
    out_.remark += " Some that bind are redundant there, so the multipliers are not unique.";
  }
}

// The last ascent's verdict holds only if it ended near the constraints. And once an ascent has had a
// maximum, which lies above the constrained one, a likelihood that seems unbounded is a search gone astray.
void ConstrainedAscent::give_up(bool had_maximum) {
  problem_.constraints_at(x_);
  double distance = 0;
  for (int j : problem_.violated()) distance += std::pow(problem_.values()[j] / problem_.scales()[j], 2);
  const bool is_near = !out_.is_maximum() && distance < 1e-4 * firmness_ * problem_.observations();
  set_value();
  if (is_near && !(had_maximum && out_.status == Status::unbounded)) {
    const bool is_met = restore_feasibility(problem_, x_).empty();
    out_.value = -INFINITY;
    if (is_met) set_value();
    if (is_met && out_.status == Status::failed && out_.remark.empty()) out_.remark = kLost;
    if (is_met || out_.status == Status::unbounded) return;
  }
  if (const std::vector<int> unmet = start_from_feasible(); !unmet.empty()) return fail_to_meet(unmet);
  fail(kLost);
}

void ConstrainedAscent::search() {
  int failures = 0, slow_rounds = 0;
  for (int round = 1; climb(); ++round) {
    if (!out_.is_maximum() || !kkt_.linearise(x_, ascent_.held())) {
      if (++failures == kMaxFailures || round == kMaxRounds) return give_up(failures < round);
      // The likelihood may have outrun the penalty, off the constraints.
      forget_progress();
      start_from_feasible();
      tighten(30);
      continue;
    }

    const bool is_near = std::ranges::all_of(kkt_.active(), [&](int j) { return problem_.is_zero(j); });
    const bool slow = is_slow();
    const Vector predicted = kkt_.newton_step();
    if (kkt_.is_lost_in_noise(predicted) || (is_near && kkt_.holds_at(predicted))) return conclude(predicted);
    if (round == kMaxRounds || slow_rounds == kMaxSlowRounds) return give_up(true);
    start_from(is_near || gains(predicted) ? predicted : x_);
    if (!slow) continue;
    tighten(10);
    if (++slow_rounds == kPatience) start_from_feasible();
  }
}

void ConstrainedAscent::run(const Vector& start, bool from_feasible) {
  out_ = {};
  // What was a maximum on an edge need not be one under the constraints.
  problem_.anchor_at(start, false, x_);
  problem_.parameters(x_, start_);
  for (int i : options_.kinked) start_[i] = start[i];
  problem_.constraints_at(x_);
  independent_equalities_ = optimize::Normals(problem_.gradients(equalities_)).rank();
  const auto has_slope = [&](int j) { return !problem_.gradients({j}).isZero(0); };
  std::vector<int> idle = equalities_;
  std::erase_if(idle, has_slope);
  if (from_feasible) {
    const Vector given = start_;
    if (!start_from_feasible().empty() || start_ == given) return;
  }
  search();
  if (out_.status == Status::unbounded) {
    // Other starts may have had a maximum but for an equality that the model meets everywhere.
    problem_.constraints_at(x_);
    std::erase_if(idle, [&](int j) { return has_slope(j) || !problem_.is_zero(j); });
    if (!idle.empty()) fail_as_redundant({idle[0]});
  }
  out_.start = start;
  out_.observations = likelihood_.observations();
  out_.iterations = std::max(iterations_, 0);
  out_.newton_steps = newton_steps_;
  out_.passes = problem_.passes();
  out_.history = std::move(history_);
  out_.multipliers = problem_.multipliers();
  if (out_.is_maximum()) return;
  const Eigen::Index count = out_.estimates.size();
  out_.errors.setConstant(count, NAN);
  out_.correlation.setConstant(count, count, NAN);
  out_.multipliers.setConstant(NAN);
}

}  // namespace

void ascend_constrained(likelihood::Likelihood& likelihood, const Vector& start, const AscentOptions& options,
                        Estimate& out) {
  ConstrainedAscent(likelihood, options, out).run(start, false);
  if (options.procedure.constraints->function.is_linear()) return;
  // A curved constraint may come in pieces. That search was drawn to the one nearest the likelihood's peak;
  // this one keeps to the one nearest the start.
  Estimate other;
  ConstrainedAscent(likelihood, options, other).run(start, true);
  const double tie = 1e-9 * (std::abs(other.value) + other.observations);
  if (other.is_maximum() && !(out.is_maximum() && out.value > other.value - tie)) out = std::move(other);
}

}  // namespace wilks::estimate
