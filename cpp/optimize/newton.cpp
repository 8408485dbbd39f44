#include "optimize/newton.hpp"

#include <algorithm>
#include <utility>

#include "watch/watch.hpp"

namespace wilks::optimize {
namespace {

constexpr int kMaxIterations = 500;
constexpr int kCrawling = 25;  // shortened steps

// Newton decrements for each observation. At the first, one more step leaves an error of 1e-14 deviations.
constexpr double kConverged = 1e-14;
constexpr double kQuiet = 1e-11;
// In all: the most that may count as converged, and as quiet once the decrement has stopped collapsing.
constexpr double kMostConverged = 1e-7;
constexpr double kMostQuiet = 1e-6;
constexpr int kQuietIterations = 4;
constexpr int kSaddleIterations = 40;

}  // namespace

void Newton::begin() {
  observations_ = objective_->observations();
  typical_.resize(objective_->size());
  for (int i = 0; i < typical_.size(); ++i) {
    const double curvature = std::abs(search_->at.hessian(i, i));
    typical_[i] = objective_->axis(i).unit_free || curvature == 0 ? 1 : std::sqrt(observations_ / curvature);
  }
  if (search_->typical.size() > 0) typical_ = typical_.cwiseMin(search_->typical);
  previous_pivots_.setZero(typical_.size());
  decrement_ = INFINITY;
  radius_ = 2;
  quiet_ = slow_ = cramped_ = shortened_ = 0;
}

void Newton::propose() {
  const Evaluation& at = search_->at;
  curvature_.factor(at, observations_);
  search_->step = at.gradient;
  curvature_.solve_in_place(search_->step);
  previous_decrement_ = decrement_;
  decrement_ = at.gradient.dot(search_->step);
  // With data at 1e9 + noise, no representable point has a decrement below this.
  rounding_ = 0;
  for (int i = 0; i < typical_.size(); ++i) {
    const double resolution = objective_->resolution(search_->x, i);
    rounding_ += std::abs(at.hessian(i, i)) * resolution * resolution;
  }
  const bool lingers =
      decrement_ < kMostQuiet * std::min(1.0, observations_) && decrement_ > 0.1 * previous_decrement_;
  quiet_ = lingers || decrement_ <= kQuiet * observations_ + rounding_ ? quiet_ + 1 : 0;
}

bool Newton::is_short(double share) const {
  for (int i = 0; i < typical_.size(); ++i) {
    const double resolution = objective_->axis(i).unit_free ? 0 : objective_->resolution(search_->x, i);
    if (!(std::abs(search_->step[i]) <= share * typical_[i] + resolution)) return false;
  }
  return true;
}

// A small decrement is not enough: it also dies away along a ridge and on the way to infinity.
bool Newton::is_maximum() const {
  if (!curvature_.is_definite()) return false;
  const double error = std::sqrt(decrement_ / observations_);  // also the Hessian's, relatively
  const bool converged = decrement_ <= std::min(kConverged * observations_, kMostConverged) + rounding_;
  const auto is_steady = [&](double share) {
    return ((curvature_.pivots() - previous_pivots_).array().abs() <= share * previous_pivots_.array()).all();
  };
  // Beside a curved ridge, the curvature along it shrinks with the distance to it.
  const bool may_collapse = previous_decrement_ < 1e-4 * observations_ && !is_steady(0.5);
  if (converged && !may_collapse && error <= 1e-3 * curvature_.weakest() && is_short(1e-4)) return true;

  // Weak curvature, or a noisy score: the curvature must have held steady over the last step.
  if (quiet_ < 2 || !is_steady(1e-3)) return false;
  for (int i = 0; i < typical_.size(); ++i) {
    if (objective_->axis(i).unit_free && !(std::abs(search_->step[i]) <= 1e-2)) return false;
  }
  return true;
}

// A gap to an end of a range has shrunk to a few doubles, and still the objective rises as it shrinks.
bool Newton::has_run_out_of_digits() const {
  for (int i = 0; i < typical_.size(); ++i) {
    const double resolution = objective_->axis(i).unit_free ? objective_->resolution(search_->x, i) : 0;
    if (resolution > 0.05 && search_->at.gradient[i] * search_->step[i] > 0) return true;
  }
  return false;
}

bool Newton::is_saddle() const {
  return curvature_.weakest() < -std::max(1e-9, 100 * std::sqrt(decrement_ / observations_));
}

// Its error is of second order, so it needs no pass over the data.
void Newton::take_last_step() {
  const bool is_rounding = decrement_ <= 1e-26 * observations_;
  if (is_rounding || room(*objective_, *search_, search_->bound) < 1) return;
  search_->x += search_->step;
  if (decrement_ > rounding_) search_->at.value += decrement_ / 2;
}

// Returns the longest multiple of the step that the quadratic model can be trusted for.
double Newton::limit_step() {
  Vector& step = search_->step;
  const auto longest = [&] {
    std::pair<double, int> found{0, -1};
    for (int i = 0; i < step.size(); ++i) {
      if (objective_->axis(i).unit_free) found = std::max(found, {std::abs(step[i]), i});
    }
    return found;
  };
  // One flat coordinate must not hold back the others: solve again with its step fixed at the radius.
  if (const auto [length, i] = longest(); length > radius_ && quiet_ == 0) {
    column_ = Vector::Unit(step.size(), i);
    curvature_.solve_in_place(column_);
    column_ = step - (step[i] - std::copysign(radius_, step[i])) / column_[i] * column_;
    column_[i] = std::copysign(radius_, step[i]);
    if (search_->at.gradient.dot(column_) > 0) step = column_;
  }
  slope_ = search_->at.gradient.dot(step);
  const double plausible_gain = kPlausibleGain * magnitude(*search_, observations_);
  return std::min(radius_ / longest().first, plausible_gain / std::abs(slope_));
}

bool Newton::try_length(double length, Evaluation& at) {
  trial_x_ = search_->x + length * search_->step;
  // The search ends exactly on a bound that it reaches, where the value may differ from that a bit short.
  if (int i = -1; length == room(*objective_, *search_, i) && i >= 0)
    trial_x_[i] = search_->step[i] > 0 ? objective_->axis(i).upper : objective_->axis(i).lower;
  objective_->evaluate(trial_x_, Order::hessian, at);
  ++search_->passes;
  return at.is_finite(Order::hessian);
}

bool Newton::gains(double length) const {
  const double gain = trial_.value - search_->at.value;
  if (gain > 0 && gain >= 1e-4 * length * slope_) return true;
  // Where each row rounds on its own, as a predictor does, the errors do not cancel to first order.
  const double noise = kValueNoise * magnitude(*search_, observations_) + rounding_ + std::sqrt(rounding_);
  const bool slope_agrees = trial_.gradient.dot(search_->step) >= -0.8 * slope_ || quiet_ > 0;
  return length * slope_ <= noise && gain >= -noise && slope_agrees;
}

// Where the objective is exponential, Newton's steps have a fixed length. Doubles them while that gains.
double Newton::extend(double length) {
  const double most = std::min(room(*objective_, *search_, search_->bound), 64.0);
  for (double slope = trial_.gradient.dot(search_->step); 2 * length < most; length *= 2) {
    // Stop short of where the slope drowns in rounding, or the search could not tell which way it was going.
    if (slope <= 0 || slope * slope / slope_ < 100 * (kMostQuiet + kQuiet * observations_)) break;
    if (!try_length(2 * length, further_) || further_.value <= trial_.value) break;
    std::swap(trial_, further_);
    slope = trial_.gradient.dot(search_->step);
  }
  return length;
}

void Newton::widen_radius() {
  double most = 64;  // but the coefficients of nearly separated data must reach millions
  for (int i = 0; i < typical_.size(); ++i) {
    if (objective_->axis(i).unit_free && std::isfinite(search_->x[i]))
      most = std::max(most, std::abs(search_->x[i]) / 2);
  }
  radius_ = std::min(2 * radius_, most);
}

// Backtracks along the step. A point outside the support only shortens it.
bool Newton::advance() {
  const double trusted = limit_step(), available = room(*objective_, *search_, search_->bound),
               first = std::min({1.0, trusted, available});
  double length = first;
  for (double retreat = 0.5; length > 0;) {
    const bool finite = try_length(length, trial_);
    if (finite && gains(length)) break;
    if (trial_x_ == search_->x || length < 1e-30 * first) return false;
    const double shortfall = length * slope_ - (trial_.value - search_->at.value);
    length *= finite ? std::clamp(0.5 * length * slope_ / shortfall, 0.1, 0.5) : retreat;
    retreat = std::max(0.7 * retreat, 0.1);
  }
  if (!(length >= 0)) return false;
  if (length == first && trusted <= 1 + 1e-9) widen_radius();
  if (length < first) radius_ = std::max(radius_ / 2, 1.0);
  shortened_ += length < first;
  cramped_ = length < 1e-4 * first ? cramped_ + 1 : 0;
  const bool linear = length == 1 && quiet_ == 0 && trial_.gradient.dot(search_->step) > 0.25 * slope_;
  slow_ = linear ? slow_ + 1 : 0;
  if (slow_ >= 2) length = extend(length);

  search_->x += length * search_->step;
  if (length > 0) std::swap(search_->at, trial_);
  if (length < available) search_->bound = -1;
  return true;
}

Stop Newton::run(Objective& objective, Search& search, const Observer& observer, double good_enough,
                 bool is_patient) {
  objective_ = &objective, search_ = &search;
  begin();
  const double absurd = kAbsurdValue * magnitude(search, observations_);
  double previous_reach = 0;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    propose();
    if (is_maximum() || (curvature_.is_definite() && decrement_ < good_enough && is_short(0.1))) {
      take_last_step();
      return Stop::maximum;
    }
    const Stop standstill = curvature_.is_definite() && !is_short(1e-3) ? Stop::drifting : Stop::flat;
    const bool saddle = quiet_ > 0 && is_saddle();
    // A maximum just inside an edge is quiet long before it is reached. Unlike in a drift, the steps shrink.
    const double reach = search.step.cwiseQuotient(typical_).norm();
    const bool closes_in = curvature_.is_definite() && reach < 0.9 * std::exchange(previous_reach, reach);
    const int patience = saddle ? kSaddleIterations : closes_in ? 3 * kQuietIterations : kQuietIterations;
    if (quiet_ > patience) return standstill;
    if (saddle) {
      search.step = curvature_.weakest_direction();
      if (search.step.dot(search.at.gradient) < 0) search.step = -search.step;
    }
    previous_pivots_ = curvature_.pivots();
    if (!curvature_.is_definite()) previous_pivots_.setZero();

    if (!advance()) return quiet_ > 0 ? standstill : Stop::stalled;
    ++search.iterations;
    watch::count_step();
    if (observer && !observer(search)) return Stop::halted;
    if (search.bound >= 0) return Stop::bound;
    if (search.at.value > absurd) return Stop::diverged;
    if (cramped_ == 3 || has_run_out_of_digits()) return Stop::stalled;
    if (shortened_ == kCrawling && !is_patient) return Stop::exhausted;
  }
  return Stop::exhausted;
}

}  // namespace wilks::optimize
