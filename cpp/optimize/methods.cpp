#include "optimize/methods.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "optimize/line_search.hpp"
#include "optimize/secant.hpp"
#include "watch/watch.hpp"

namespace wilks::optimize {
namespace {

// A decrement for each observation, and in all, a tenth of what Newton's method accepts.
constexpr double kConverged = 1e-15, kMostConverged = 1e-8;

// So many long steps that gain so little, or so much less than the first of them, lead to a limit. Newton's
// method must see the slope before it drowns in rounding.
constexpr int kDriftIterations = 6;
constexpr double kDriftGain = 1e-5, kDriftDecay = 0.03;

// The longest step, and the longest way, in a logarithm. Beyond that way, Hessians overflow.
constexpr double kRadius = 4, kFarthest = 100;

// Periods in a row without a visible gain. A slow method needs several to go from there to convergence.
constexpr int kMaxBlindRestarts = 20;

struct Recipe {
  std::unique_ptr<Direction> direction;
  double tightness;  // of the line search
  double margin;     // by how much the method's own decrement may understate Newton's
  int period;        // the iterations after which its units are stale
  int iterations;
};

Recipe recipe_for(Method method, Objective& objective) {
  using std::make_unique;
  const int n = objective.size(), cycle = 100 + 20 * n;
  switch (method) {
    case Method::scoring:
      return {make_unique<InformationDirection>(objective, Information::expected), 0.5, 10, 500, 500};
    case Method::bhhh:
      return {make_unique<InformationDirection>(objective, Information::outer_product), 0.5, 10, 500, 500};
    case Method::bfgs:
      return {make_unique<DenseSecant>(DenseSecant::Update::bfgs), 0.9, 100, cycle, 10 * cycle};
    case Method::dfp:  // it is slow to recover from a loose step
      return {make_unique<DenseSecant>(DenseSecant::Update::dfp), 0.1, 100, cycle, 10 * cycle};
    case Method::lbfgs:
      return {make_unique<LimitedSecant>(10), 0.9, 1e3, 100, 3000};
    case Method::gradient:
      return {make_unique<LimitedSecant>(0), 0.9, 1e4, 50, 5000};
    default:
      throw std::logic_error("Newton's method has its own loop");
  }
}

// A direction and a line search, run until the gradient vanishes in units that are freshly measured.
class Climb {
 public:
  Climb(Method method, Objective& objective, Search& search)
      : objective_(objective),
        search_(search),
        recipe_(recipe_for(method, objective)),
        line_search_(objective, recipe_.tightness),
        observations_(objective.observations()),
        tolerance_(std::min(kConverged * observations_, kMostConverged)),
        start_(search.x) {}

  Stop run(const Observer& observer) {
    const double absurd = kAbsurdValue * magnitude(search_, observations_);
    restart();
    if (search_.typical.size() == 0) note_typical_lengths();
    for (int iteration = 0; iteration < recipe_.iterations; ++iteration) {
      if (age_ == recipe_.period) restart();
      if (blind_restarts_ > kMaxBlindRestarts) return Stop::stalled;
      while (!advance()) {
        if (age_ == 0 || is_futile()) return Stop::stalled;
        restart();
        if (is_stationary()) return Stop::maximum;
      }
      ++age_, ++search_.iterations;
      watch::count_step();
      if (observer && !observer(search_)) return Stop::halted;
      if (search_.bound >= 0) return Stop::bound;
      if (search_.at.value > absurd || is_far()) return Stop::diverged;
      if (drifting_ == kDriftIterations) return Stop::drifting;
    }
    return Stop::exhausted;
  }

 private:
  double noise() const { return kValueNoise * magnitude(search_, observations_) + rounding_; }
  double plausible_gain() const { return kPlausibleGain * magnitude(search_, observations_); }
  double travelled(int i) const { return std::isinf(start_[i]) ? 0 : std::abs(search_.x[i] - start_[i]); }

  // Measures the units. Where the curvature happens to vanish, the slope keeps the first step plausible.
  void restart() {
    objective_.stiffness(search_.x, diagonal_);
    ++search_.passes;
    rounding_ = 0;
    for (int i = 0; i < diagonal_.size(); ++i) {
      const double slope = std::abs(search_.at.gradient[i]), resolution = objective_.resolution(search_.x, i);
      double& entry = diagonal_[i];
      if (!std::isfinite(entry)) entry = 0;
      rounding_ += entry * resolution * resolution;
      entry =
          std::max(entry, objective_.axis(i).unit_free ? slope / kRadius : slope / plausible_gain() * slope);
      if (!std::isnormal(entry)) entry = observations_;
    }
    recipe_.direction->restart(diagonal_);
    blind_restarts_ = search_.at.value - restart_value_ <= noise() ? blind_restarts_ + 1 : 0;
    restart_value_ = search_.at.value;
    age_ = 0;
  }

  void note_typical_lengths() {
    search_.typical = (observations_ / diagonal_.array()).sqrt();
    for (int i = 0; i < diagonal_.size(); ++i) {
      if (objective_.axis(i).unit_free) search_.typical[i] = 1;
    }
  }

  bool is_stationary() const {
    return search_.at.gradient.dot(search_.at.gradient.cwiseQuotient(diagonal_)) <= tolerance_ + rounding_;
  }

  // Restarts no longer gain: the gradient is at the level of its noise.
  bool is_futile() const { return blind_restarts_ > 0 && search_.at.value - restart_value_ <= noise(); }

  bool is_far() const {
    for (int i = 0; i < start_.size(); ++i) {
      if (travelled(i) > (objective_.axis(i).unit_free ? kFarthest : 1e40 * search_.typical[i])) return true;
    }
    return false;
  }

  bool is_long(const Vector& step) const {
    for (int i = 0; i < step.size(); ++i) {
      const double least = objective_.axis(i).unit_free ? 0.1 : 3e-3 * (travelled(i) + search_.typical[i]);
      if (std::abs(step[i]) > least) return true;
    }
    return false;
  }

  double longest_length(double decrement) const {
    double longest = plausible_gain() / decrement;
    for (int i = 0; i < start_.size(); ++i) {
      if (objective_.axis(i).unit_free) longest = std::min(longest, kRadius / std::abs(search_.step[i]));
    }
    return longest;
  }

  void watch_for_drift(double gain) {
    drifting_ = gain < kDriftGain && is_long(moved_) ? drifting_ + 1 : 0;
    if (drifting_ == 1) first_drift_gain_ = gain;
    if (drifting_ > 1 && gain < kDriftDecay * first_drift_gain_) drifting_ = kDriftIterations;
  }

  // One iteration, or false if the direction has no more to offer.
  bool advance() {
    recipe_.direction->propose(search_);
    const double decrement = search_.at.gradient.dot(search_.step), value = search_.at.value;
    if (!std::isfinite(decrement) || decrement <= tolerance_ / recipe_.margin + rounding_) return false;

    moved_ = search_.x;
    fall_ = search_.at.gradient;
    if (!line_search_.advance(search_, longest_length(decrement), noise())) return false;
    moved_ = moved_.array().isInf().select(0, search_.x - moved_);
    fall_ -= search_.at.gradient;
    // A step that was cut short may have seen no curvature, or the wrong sign.
    if (fall_.dot(moved_) > 1e-8 * std::abs(search_.at.gradient.dot(moved_)))
      recipe_.direction->learn(moved_, fall_);
    watch_for_drift(search_.at.value - value);
    return true;
  }

  Objective& objective_;
  Search& search_;
  const Recipe recipe_;
  LineSearch line_search_;
  const double observations_, tolerance_;
  const Vector start_;
  Vector diagonal_, moved_, fall_;
  double rounding_ = 0;  // the least decrement that a representable point may have
  double restart_value_ = -INFINITY, first_drift_gain_ = 0;
  int age_ = 0;                            // iterations since the restart
  int drifting_ = 0, blind_restarts_ = 0;  // in a row
};

}  // namespace

Stop iterate(Method method, Objective& objective, Search& search, const Observer& observer) {
  return Climb(method, objective, search).run(observer);
}

}  // namespace wilks::optimize
