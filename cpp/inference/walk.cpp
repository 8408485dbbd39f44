#include "inference/walk.hpp"

#include <algorithm>
#include <utility>

namespace wilks::inference {

namespace {

constexpr int kMaxSteps = 400, kMaxFailures = 30, kMaxSlips = 6;
constexpr int kMaxRetreats = 6;  // to look for a dip that a step may have passed over

constexpr double kRough = 1e-4;  // as kNearCut, for a point that is rough
constexpr double kLevel = 1e-4;  // see is_endless

// The most that a profile may yet rise, as a multiple of its slope times the distance that it has come.
constexpr double kMostToCome = 20;

}  // namespace

void Walk::begin(Sheet& sheet, estimate::DerivedEvaluator& function, const Levels& levels, int direction) {
  sheet_ = &sheet, function_ = &function, levels_ = levels, direction_ = direction;
  // Whole numbers count as real ones here, and so the top may be passed.
  if (!sheet.whole.empty()) levels_.ceiling = INFINITY;
  range_end_ = sheet.range_end(function, direction);
  tether_.attach(sheet, function);
  tether_.describe(sheet.top, sheet.start(), inner_);
  inner_.verdict = Verdict::maximum, inner_.slope = 0;
  if (sheet.has_top) inner_.height = sheet.value;
  has_outer_ = false;
}

// A search stops a hair short of the end of a range.
End Walk::open_end(double value, Reach reach) {
  const double range = range_end_.value_or(direction_ * INFINITY),
               hair = 1e-6 * std::abs(value - origin_) + 1e-9 * first_spread_;
  if (std::isinf(value) || ahead(value, range) < hair) return {range, reach};
  return {std::abs(value) < hair ? 0 : value, reach};
}

// On the signed root of the deviance, which is nearly straight. NaN where the profile does not fall.
double Walk::newton_step(const Point& point) const {
  const double root = std::sqrt(levels_.top - point.height), goal = std::sqrt(levels_.top - levels_.cut);
  const double fall = -direction_ * point.slope;
  return fall > 0 && root > 0 ? 2 * root * (goal - root) / fall : NAN;
}

double Walk::between() const {
  const double ratio = outer_.quantity / inner_.quantity;
  const bool spans_magnitudes = ratio > 0 && ratio < INFINITY && (ratio > 4 || ratio < 0.25);
  return spans_magnitudes ? inner_.quantity * std::sqrt(ratio) : inner_.quantity / 2 + outer_.quantity / 2;
}

double Walk::aim() {
  const double from = inner_.quantity;
  double length;
  if (has_outer_) {
    const Point& newest = outer_is_newer_ ? outer_ : inner_;
    length = ahead(from, newest.quantity) + newton_step(newest);
    const bool gains = miss_ < 0.5 * previous_miss_;
    if (!(gains && length > 0 && length < ahead(from, outer_.quantity))) length = ahead(from, between());
  } else {
    length = is_straining_ ? 4 * inner_.spread : std::fmin(stride_ * inner_.spread, newton_step(inner_));
  }
  // Past its half turn, an angle would come back to the top.
  if (range_end_ && !sheet_->angles.empty())
    length = std::min(length, ahead(from, *range_end_) + 0.1 * inner_.spread);
  const double next = std::nextafter(from, direction_ * INFINITY);
  return from + direction_ * std::max(std::min(length, longest_), ahead(from, next));
}

// Whether the profile seems to level off above the cut, while the quantity grows without bound. That will do
// where the walk can go no further.
bool Walk::seems_endless() const {
  const auto [change, previous, distance] = plateau_;
  if (has_outer_ || !plateau_.flattens()) return false;
  const double to_come = std::abs(inner_.slope) * ahead(origin_, inner_.quantity);
  return std::min(change, to_come) < 0.02 * (inner_.height - levels_.cut) && distance > 30 * first_spread_;
}

// Whether it has levelled off, far away, to a share of its margin above the cut.
bool Walk::is_endless(double share) const {
  const auto [change, previous, distance] = plateau_;
  const double margin = inner_.height - levels_.cut;
  if (has_outer_ || !plateau_.flattens()) return false;
  bool may_meet_bound = sheet_->constraints != nullptr;
  for (int i = 0; i < sheet_->likelihood->size(); ++i) {
    const optimize::Axis axis = sheet_->likelihood->axis(i);
    may_meet_bound |= std::isfinite(axis.lower) || std::isfinite(axis.upper);
  }
  // A profile that has been level all along may yet begin to fall.
  const double far = sheet_->value - inner_.height < 1e-7 ? 1e30 : may_meet_bound ? 1e14 : 1e3;
  return change < share * margin && previous < 100 * share * margin &&
         distance > far * (first_spread_ + std::abs(origin_));
}

// A textbook formula runs out of digits on the way to a limit. The heights of a profile that was all but
// level then change again, by more than its slope accounts for.
bool Walk::has_met_rounding() const {
  const double change = std::abs(trial_.height - inner_.height);
  const double by_slope = std::abs(trial_.slope) * ahead(origin_, trial_.quantity);
  return is_endless(10 * kLevel) && change > plateau_.change &&
         (trial_.verdict != Verdict::maximum || by_slope < 0.1 * change);
}

// The trial is above the top. Finds out whether it leads to a maximum or to a singularity.
std::optional<End> Walk::judge_excess() {
  const Verdict verdict = tether_.climb_freely(*sheet_, trial_.parameters);
  const estimate::Estimate& found = tether_.result();
  // Towards the spike of a kinked likelihood, each observation is a cusp that is higher than the last.
  const bool is_cusp = !sheet_->kinked.empty() && !found.held.empty();
  if (verdict == Verdict::singular || (sheet_->is_singular && (verdict == Verdict::lost || is_cusp)))
    return {};
  const bool has_risen = found.value > trial_.height;
  inner_.parameters = has_risen ? found.parameters : trial_.parameters;
  inner_.height = has_risen ? found.value : trial_.height;
  return End{NAN, Reach::higher};
}

// Whether the profile is below the cut just beyond the inner point, but for a share of its distance from
// that.
bool Walk::is_at_jump(double share) const {
  const double width = ahead(inner_.quantity, outer_.quantity);
  return std::abs(outer_.slope) * width < share * (levels_.cut - outer_.height) &&
         width < share * (first_width_ + first_spread_);
}

// A walk that gets no further may be at a jump, or as near the cut as rough points allow.
End Walk::give_up() const {
  if (has_outer_ && is_at_jump(1e-3)) return {inner_.quantity, Reach::crossing};
  const double rest = newton_step(inner_);
  const bool is_there = inner_.verdict == Verdict::maximum && inner_.height - levels_.cut < kRough;
  return is_there && std::isfinite(rest) ? End{inner_.quantity + direction_ * rest, Reach::crossing} : End{};
}

std::optional<End> Walk::take_failure(double length) {
  const bool climbs = trial_.height > inner_.height, is_pole = trial_.verdict == Verdict::singular;
  has_met_pole_ |= sheet_->is_singular ? climbs || is_pole : climbs && is_pole;
  if (const std::optional<End> level = failures_ == 0 ? leap() : std::nullopt) return level;
  longest_ = length / 3;
  is_straining_ = false;
  const double least =
      1e-3 * std::min(inner_.spread, has_outer_ ? ahead(inner_.quantity, outer_.quantity) : INFINITY);
  if (++failures_ < kMaxFailures && longest_ > least) return {};
  if (seems_endless()) return open_end(direction_ * INFINITY, Reach::open);
  return has_met_pole_ ? open_end(direction_ * INFINITY, Reach::singular) : End{};
}

// The trial is above the cut, and nothing below it is known.
std::optional<End> Walk::step_inside(double length) {
  const double progress = ahead(inner_.quantity, trial_.quantity), change = trial_.height - inner_.height;
  const double before = ahead(origin_, inner_.quantity), distance = before + progress;
  if (range_end_ && ahead(*range_end_, trial_.quantity) >= 0) {
    std::swap(inner_, trial_);
    return End{*range_end_, Reach::open};
  }
  const bool turns = change > kNoise || direction_ * trial_.slope * progress > kNoise;
  if (turns && direction_ * inner_.slope < 0 && retreats_++ < kMaxRetreats) {
    longest_ = std::min(length, progress > 0 ? progress : length) / 2;
    return {};
  }
  const bool is_stuck =
      progress <= 1e-7 * (before + first_spread_) && (progress <= 0 || std::abs(change) < kNoise);
  if (is_stuck && is_straining_ && length >= inner_.spread) {
    if (progress > 0) std::swap(inner_, trial_);
    return open_end(inner_.quantity, Reach::open);
  }
  is_straining_ = progress < 0.1 * length;
  if (progress <= 0) return {};
  const bool is_level = std::abs(change) < 1e-9;
  stride_ = std::clamp((is_level ? 100 : 4) * progress / inner_.spread, std::min(stride_, 1.0), 1e100);
  if (before > 0 && distance > 2 * before) plateau_ = {std::abs(change), plateau_.change, distance};
  std::swap(inner_, trial_);
  // Longer steps may pass over all that lies between where a profile is level and where its digits run out.
  if (!is_level && seems_endless()) stride_ = std::fmin(stride_, 20 * distance / inner_.spread);
  // Nearer to a pole, rounding would hide it.
  if (const std::optional<End> end = inner_.spread > 30 * distance ? pole() : std::nullopt) return end;
  if (is_endless(kLevel) || std::abs(inner_.quantity) > 1e290)
    return open_end(direction_ * INFINITY, Reach::open);
  const bool underflows = std::abs(inner_.quantity) < std::min(kLeastSpread, 1e-9 * std::abs(origin_));
  if (underflows && ahead(inner_.quantity, 0) > 0) return End{0, Reach::open};
  if (inner_.spread == 0) return open_end(inner_.quantity, Reach::open);
  if (std::isnan(inner_.spread))
    return seems_endless() ? open_end(direction_ * INFINITY, Reach::open) : End{};
  return {};
}

std::optional<End> Walk::close_bracket() {
  const double width = ahead(inner_.quantity, outer_.quantity), size = std::abs(inner_.quantity);
  const bool is_narrow =
      (width < 1e-11 * first_width_ && width < std::max(1e-3 * size, kLeastSpread)) || is_at_jump(1e-7);
  if (!is_narrow && width > 1e-15 * size && softness_ > 1e-9) return {};
  const double gap = inner_.height - outer_.height;
  // The profile seems to jump, but the outer point may have come from a leap onto a lower branch.
  if (gap > 1e-3 && reopenings_++ < 2) {
    has_outer_ = false, softness_ = kSoftness, stride_ = 1e-3, inner_.slope = 0;
    return {};
  }
  if (gap <= 1e-3)
    return End{inner_.quantity + direction_ * width * ((inner_.height - levels_.cut) / gap), Reach::crossing};
  return width < 1e-14 * size || is_at_jump(0.01) ? End{inner_.quantity, Reach::crossing} : End{};
}

std::optional<End> Walk::take_trial(double length) {
  if ((trial_.has_run_away && seems_endless()) || has_met_rounding())
    return open_end(direction_ * INFINITY, Reach::open);
  if (trial_.has_run_away && trial_.height > inner_.height + kRough)
    trial_.verdict = Verdict::lost, trial_.height = NAN;
  const bool is_verified = trial_.verdict == Verdict::maximum;
  if (trial_.height > levels_.ceiling && (is_verified || !(sheet_->constraints || sheet_->is_singular))) {
    if (const std::optional<End> higher = judge_excess()) return higher;
    trial_.verdict = Verdict::singular;
  }
  if (trial_.verdict != Verdict::maximum) return take_failure(length);
  longest_ *= 2;

  const double excess = trial_.height - levels_.cut, progress = ahead(inner_.quantity, trial_.quantity);
  const double rest = newton_step(trial_);
  if (std::abs(excess) < (trial_.is_rough && has_outer_ ? kNoise : kNearCut) &&
      std::abs(rest) < 1e-4 * (trial_.spread + ahead(origin_, trial_.quantity))) {
    std::swap(inner_, trial_);
    return End{inner_.quantity + direction_ * rest, Reach::crossing};
  }
  if (!has_outer_ && excess > 0) return step_inside(length);
  previous_miss_ = std::exchange(miss_, std::abs(excess));
  if (progress <= 0 || (has_outer_ && ahead(trial_.quantity, outer_.quantity) <= 0)) {
    // The spring has let the point slip out of the bracket.
    softness_ /= 10;
    if (has_outer_ && excess > 0 && progress > 0) {
      has_outer_ = false, softness_ = kSoftness;
      std::swap(inner_, trial_);
    }
    return has_outer_ ? close_bracket() : softness_ < 1e-9 ? std::optional(End{}) : std::nullopt;
  }
  if (!has_outer_) first_width_ = progress, previous_miss_ = INFINITY;
  has_outer_ = true, is_straining_ = false;
  outer_is_newer_ = excess < 0;
  std::swap(outer_is_newer_ ? outer_ : inner_, trial_);
  return close_bracket();
}

End Walk::take_steps() {
  origin_ = inner_.quantity;
  first_spread_ = inner_.spread > 0 || !has_outer_ ? inner_.spread : outer_.spread;
  first_width_ = has_outer_ ? ahead(inner_.quantity, outer_.quantity) : 0;
  stride_ = std::sqrt(inner_.height - levels_.cut);
  longest_ = miss_ = previous_miss_ = INFINITY, softness_ = kSoftness;
  failures_ = retreats_ = reopenings_ = 0;
  outer_is_newer_ = is_straining_ = has_met_pole_ = false;
  plateau_ = {};
  for (int step = 0; step < kMaxSteps; ++step) {
    const double goal = aim(), length = ahead(inner_.quantity, goal);
    if (!std::isfinite(goal)) return std::isnan(goal) ? End{} : open_end(goal, Reach::open);
    const bool is_near_outer = has_outer_ && ahead(goal, outer_.quantity) < length;
    const Point& nearest = is_near_outer ? outer_ : inner_;
    const double slope = is_straining_ ? 0 : nearest.slope;
    const double scale =
        std::max(std::abs(goal - nearest.quantity), std::min(1 / std::abs(slope), nearest.spread));
    const double slack = softness_ * (slope == 0 ? length : scale);
    tether_.pull((inner_.spread > 0 || !has_outer_ ? inner_ : outer_).start, goal, slack, slope, trial_);
    if (const std::optional<End> end = take_trial(length))
      return end->reach == Reach::failed ? give_up() : *end;
  }
  return give_up();
}

End Walk::follow() {
  End end = take_steps();
  if (end.reach == Reach::crossing || end.reach == Reach::higher || end.wraps || range_end_) return end;
  if (const std::optional<End> beyond_pole = pole()) return *beyond_pole;
  return end.reach == Reach::open && std::isinf(end.value) ? end : leap().value_or(end);
}

Probe Walk::probe() { return {*sheet_, *function_, inner_.start, direction_}; }

std::optional<End> Walk::pole() {
  if (range_end_ || !probe().find_pole(origin_, levels_.cut)) return {};
  return End{direction_ * INFINITY, Reach::open, true};
}

// Slopes cannot lead onto the part where a quantity is infinite or level, however near that is.
std::optional<End> Walk::leap() {
  if (has_outer_ || range_end_) return {};
  Probe near = probe();
  const std::optional<double> level = near.find_level(inner_.quantity, levels_.cut);
  if (!level) return {};
  inner_.parameters = near.parameters(), inner_.height = near.height(), inner_.quantity = *level;
  return End{*level, Reach::open};
}

// The quantity is infinite or level at the inner point. Leaves one where it is neither as the trial.
bool Walk::escape() {
  Probe around = probe();
  if (!around.find_slope(inner_.quantity)) return false;
  const Vector& parameters = around.parameters();
  tether_.describe(parameters, parameters, trial_);
  return std::isfinite(trial_.height) && trial_.spread > 0;
}

// From the trial's value of the quantity, goes back towards `end` until the profile is above the cut.
End Walk::enter(const End& end) {
  double goal = trial_.quantity, length = trial_.spread;
  outer_ = trial_;
  has_outer_ = false;
  const double first = goal;
  int slips = 0, failures = 0;
  for (double stride = 1; stride < 1e30 && length > 0; stride *= 4) {
    tether_.pull(outer_.start, goal, kSoftness * length, 0, trial_);
    const bool is_verified = trial_.verdict == Verdict::maximum;
    if (trial_.height > levels_.ceiling && is_verified) {
      if (const std::optional<End> higher = judge_excess()) return *higher;
      return open_end(direction_ * INFINITY, Reach::singular);
    }
    // The spring has let the point slip to where the quantity is level, and no slope leads back from there.
    if (is_verified && trial_.spread == 0 && !has_outer_ && ++slips <= kMaxSlips) {
      length = std::min(length / 10, std::abs(goal - trial_.quantity));
      continue;
    }
    if (trial_.height > levels_.cut && trial_.height <= levels_.ceiling && std::isfinite(trial_.quantity)) {
      std::swap(inner_, trial_);
      return follow();
    }
    if (!is_verified) {
      if (!has_outer_ || !std::isinf(end.value) || ++failures > kMaxFailures) {
        return inner_.quantity = end.value, End{};
      }
      // On the way to an infinite quantity, the profile may have levelled off below the cut.
      const double to_come = kMostToCome * std::abs(outer_.slope * (outer_.quantity - first));
      if (outer_.height + to_come < levels_.cut) return end;
      length /= 4, stride /= 16, goal = outer_.quantity - direction_ * length;
      continue;
    }
    if (!(ahead(end.value, trial_.quantity) > 0)) break;
    std::swap(outer_, trial_);
    has_outer_ = true;
    length = std::min(stride * outer_.spread, 2 * ahead(end.value, outer_.quantity));
    goal = outer_.quantity - direction_ * length;
  }
  return end;
}

End Walk::from_top() {
  const End here{inner_.quantity, Reach::open};
  const bool has_slope = std::isfinite(inner_.quantity) && inner_.spread > 0 && inner_.spread < INFINITY;
  if (!(has_slope && inner_.spread > kLeastSpread) && escape()) return enter(here);
  return has_slope ? follow() : here;
}

End Walk::beyond(const End& end, const Vector& start, const Vector* known) {
  tether_.describe(start, start, trial_);
  if (!std::isfinite(trial_.height)) return end;
  if (!std::isfinite(trial_.quantity) || !(trial_.spread > 0)) {
    inner_.quantity = end.value, inner_.start = start;
    if (!escape()) return end;
  }
  if (end.reach != Reach::crossing) return enter(end);
  outer_ = trial_;
  tether_.pull(outer_.start, end.value, 0.1 * kSoftness * outer_.spread, 0, trial_, known);
  if (trial_.verdict == Verdict::known) return end;
  const bool is_verified = trial_.verdict == Verdict::maximum;
  if (trial_.height > levels_.ceiling) return is_verified ? judge_excess().value_or(end) : end;
  // The point has slipped back a little from that end. Its own tangent leads there, less the profile's bend.
  const double gain = trial_.slope * (end.value - trial_.quantity);
  const double excess = trial_.height + gain - std::abs(gain) / 20 - levels_.cut;
  const bool is_usable = is_verified || (trial_.verdict == Verdict::lost && !sheet_->is_singular);
  if (!is_usable || trial_.height < levels_.cut || !(excess > (trial_.is_rough ? kRough : kNearCut)))
    return end;
  std::swap(inner_, trial_);
  has_outer_ = false;
  return follow();
}

}  // namespace wilks::inference
