#include "optimize/line_search.hpp"

#include <algorithm>

namespace wilks::optimize {
namespace {

constexpr double kSufficientGain = 1e-4;
constexpr int kMaxTrials = 50;

// A level point that gains less than this share of what the slope promised lies far out on a plateau, where
// nothing shows any more which way the function was rising.
constexpr double kPlateau = 0.2;

// Where the value cannot tell, the slope is linear and one interpolation finds its root, unless it is noise.
constexpr int kMaxBlindTrials = 4;

// A formula is often singular on a bound, so a step first stops short, and goes on only if it still climbs.
constexpr double kShortOfBound = 0.75;

}  // namespace

// Outside the support, the value is NaN.
LineSearch::Point LineSearch::probe(Search& search, double length) {
  trial_x_ = search.x + length * search.step;
  objective_.evaluate(trial_x_, Order::gradient, trial_);
  ++search.passes;
  if (!trial_.is_finite(Order::gradient)) return {length, NAN, NAN};
  return {length, trial_.value, trial_.gradient.dot(search.step)};
}

// The top of the cubic through both points, as a share of the way from one to the other.
double LineSearch::between(const Point& low, const Point& high, double noise) {
  const double width = high.length - low.length, first = low.slope * width, last = high.slope * width;
  if (first <= noise && last < 0) return std::clamp(first / (first - last), 1e-3, 0.99);
  const double bend = 3 * (high.value - low.value) - first - last;
  const double share = first / (std::sqrt(bend * bend - first * last) + first - bend);
  return share >= 0 ? std::clamp(share, 0.05, 0.9) : 0.1;
}

bool LineSearch::advance(Search& search, double longest, double noise) {
  int bound = -1;
  const double available = room(objective_, search, bound);
  search.bound = available <= 0 ? bound : -1;
  if (available <= 0) return true;
  longest = std::min(longest, available);

  const Point origin{0, search.at.value, search.at.gradient.dot(search.step)};
  Point low = origin, high{INFINITY, 0, 0};  // a good length lies between them
  double length = std::min({1.0, longest, kShortOfBound * available}), retreat = 0.5;
  for (int trial = 0, blind = 0; trial < kMaxTrials && blind < kMaxBlindTrials; ++trial) {
    const Point point = probe(search, length);
    const bool is_blind = length * origin.slope <= noise;
    const double least = is_blind
                             ? origin.value - noise
                             : std::max(origin.value + kSufficientGain * length * origin.slope, low.value);
    const bool is_level = std::abs(point.slope) <= tightness_ * origin.slope;
    const bool is_on_plateau = !is_blind && is_level && point.slope >= 0 &&
                               point.value - origin.value < kPlateau * length * origin.slope;
    if (point.value >= least && (is_level || point.slope > 0) && !is_on_plateau) {
      low = point;
      std::swap(kept_, trial_);
      // To close in on the edge of the support would leave the next step no room.
      if (is_level || length == longest || std::isnan(high.value)) break;
    } else {
      high = point;
    }

    if (high.length == INFINITY) {
      const double root = origin.slope / std::max(origin.slope - low.slope, 0.0);
      length = std::min(longest, length * std::clamp(root, 1.1, is_blind ? 1e3 : 10));
      continue;
    }
    if (trial_x_ == search.x) break;
    blind += is_blind && !std::isnan(high.value);
    length = low.length +
             (high.length - low.length) * (std::isnan(high.value) ? retreat : between(low, high, noise));
    retreat = std::max(0.7 * retreat, 0.1);
  }

  if (low.length == available) search.bound = bound;
  trial_x_ = search.x + low.length * search.step;
  if (trial_x_ == search.x) return search.bound >= 0;
  search.x.swap(trial_x_);
  std::swap(search.at, kept_);
  return true;
}

}  // namespace wilks::optimize
