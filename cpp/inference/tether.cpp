#include "inference/tether.hpp"

#include <algorithm>

#include "estimate/kinks.hpp"
#include "optimize/held.hpp"

namespace wilks::inference {

using estimate::Status;
using optimize::Order;

namespace {

// The Newton decrement at which a search that drifts, or has no curvature to go by, has reached its supremum.
constexpr double kSpent = 2e-6;

// A start this many slacks from the target is first drawn in by a softer spring.
constexpr double kFar = 300;

// The squared distance, in standard errors given the rest, within which there is no room for a second
// maximum.
constexpr double kSameBranch = 0.1;

constexpr int kMaxRounds = 300;
constexpr int kSections = 44;  // of a golden search: they leave a billionth

}  // namespace

void Tether::attach(Sheet& sheet, estimate::DerivedEvaluator& function) {
  sheet_ = &sheet, function_ = &function;
  wrap(*sheet.likelihood);
}

bool Tether::is_near(const Vector& x, const Vector& parameters) {
  const Matrix& hessian = unpenalised(x, Order::hessian).hessian;
  double distance = 0;
  for (int i = 0; i < size() && distance < kSameBranch; ++i) {
    const double gap = x[i] - coordinate(i).locate(parameters[i]);
    if (gap != 0)
      distance +=
          std::max(std::abs(hessian(i, i)), axis(i).unit_free ? 1 : 1 / std::pow(typical_[i], 2)) * gap * gap;
  }
  return distance < kSameBranch;
}

void Tether::penalise(const Vector& x, Order order, optimize::Evaluation& at) {
  if (slack_ == INFINITY) return;
  function_->move_to(x, order);
  const double stretch = (function_->values()[0] - target_) / slack_;
  at.value -= stretch * stretch / 2;
  if (order == Order::value || !std::isfinite(at.value)) return;
  normal_ = function_->jacobian().row(0) / slack_;
  at.gradient -= stretch * normal_;
  if (order < Order::hessian) return;
  at.hessian.noalias() -= normal_ * normal_.transpose();
  weight_[0] = -stretch / slack_;
  function_->add_curvature(weight_, typical_, at.hessian);
}

bool Tether::is_supremum() {
  if (sheet_->constraints) return false;
  anchor_at(result_.parameters, true, x_);
  optimize::Held(*this, result_.held).evaluate(x_, Order::hessian, at_);
  if (!at_.is_finite(Order::hessian)) return false;
  curvature_.factor(at_, observations());
  normal_ = at_.gradient;
  curvature_.solve_in_place(normal_);
  return at_.gradient.dot(normal_) < kSpent && curvature_.weakest() > -1e-6;
}

Verdict Tether::ascend(const Vector& start, const std::vector<int>& kinked) {
  options_.procedure.constraints = sheet_->constraints;
  options_.from_maximum = true;
  options_.kinked = sheet_->settled;
  options_.kinked.insert(options_.kinked.end(), kinked.begin(), kinked.end());
  bool is_known = false;
  options_.is_pointless = nullptr;
  if (known_) options_.is_pointless = [&](const Vector& x) { return is_known = is_near(x, *known_); };
  ascent_.run(*this, start, options_, result_);
  if (is_known) return Verdict::known;
  if (result_.is_maximum()) return Verdict::maximum;
  if (!(result_.value > -INFINITY)) return Verdict::lost;
  if (!sheet_->constraints && is_degenerate(ascent_.x())) return Verdict::singular;
  if (is_supremum()) return Verdict::maximum;
  return result_.status == Status::unbounded ? Verdict::singular : Verdict::lost;
}

// A golden-section search over the first coordinate. At each value, the same for the others, and at last an
// ascent in the smooth ones. Returns the highest value, whose parameters it leaves in `start`.
double Tether::search_along(std::span<const int> nested, Vector& start) {
  if (nested.empty()) {
    if (ascend(start, sheet_->kinked) != Verdict::maximum) return -INFINITY;
    for (int k = 0; k < start.size(); ++k) {
      if (std::ranges::count(result_.held, k) == 0) start[k] = result_.parameters[k];
    }
    return result_.value;
  }
  const int i = nested[0];
  const likelihood::Coordinate range = inner().coordinate(i);
  Vector trial;
  double best = -INFINITY;
  const auto improves = [&](double value) {
    if (range.excludes(value)) return false;
    trial = start, trial[i] = value;
    const double height = search_along(nested.subspan(1), trial);
    if (!(height > best)) return false;
    best = height, start = trial;
    return true;
  };
  double width = deviations_[i] * range.rate(start[i]);
  improves(start[i]);
  for (int round = 0; round < 30 && best == -INFINITY; ++round, width *= 2) {
    if (!improves(start[i] + width)) improves(start[i] - width);
  }
  if (best == -INFINITY) return best;
  double ends[2] = {start[i] - width, start[i] + width};
  for (int side = 0; side < 2; ++side) {
    for (int round = 0; round < 100; ++round) {
      const double from = start[i];
      if (!improves(ends[side])) break;
      ends[1 - side] = from, ends[side] += 2 * (ends[side] - from);
    }
  }
  for (int round = 0; round < kSections; ++round) {
    const double from = start[i];
    const int side = ends[1] - from > from - ends[0];
    const double value = from + 0.381966 * (ends[side] - from);
    improves(value) ? ends[1 - side] = from : ends[side] = value;
  }
  return best;
}

// For coordinates that the spring does not feel, the search of an ordinary fit serves.
void Tether::follow_kinks(const std::vector<int>& kinked, Vector& start) {
  estimate::AscentOptions options;
  options.from_maximum = true;
  for (int i = 0; i < start.size(); ++i) {
    if (std::ranges::count(kinked, i) == 0) options.kinked.push_back(i);
  }
  estimate::Estimate found;
  estimate::ascend_over_kinks(*sheet_->rows, kinked, start, options, found);
  if (found.is_maximum()) start = found.parameters;
}

// Those whose slope jumps here, or is not known to be smooth.
std::vector<int> Tether::at_kinks(const Vector& parameters) {
  std::vector<int> found = sheet_->kinked;
  if (slack_ == INFINITY) return found;
  inner().anchor_at(parameters, true, x_);
  std::erase_if(found, [&](int i) {
    const double centre = x_[i], step = 1e-7 * deviations_[i] + 4 * resolution(x_, i);
    double jump = 0;
    for (int side : {-1, 1}) {
      x_[i] = centre + side * step;
      inner().evaluate(x_, Order::gradient, at_);
      jump += side * at_.gradient[i];
    }
    x_[i] = centre;
    return std::abs(jump) * deviations_[i] < 1e-4;
  });
  return found;
}

Verdict Tether::climb_over_kinks(Vector start) {
  // Along a wall no coordinate can move alone.
  if (sheet_->is_at_wall() && slack_ < INFINITY) {
    const bool is_found = sheet_->kinked.size() <= 2 && search_along(sheet_->kinked, start) > -INFINITY;
    const Verdict verdict = ascend(start, sheet_->kinked);
    return is_found ? verdict : Verdict::lost;
  }
  std::vector<int> tied, loose;
  if (slack_ < INFINITY) {
    inner().anchor_at(start, true, x_);
    function_->move_to(x_, Order::gradient);
  }
  for (int i : sheet_->kinked) {
    const bool is_tied = slack_ < INFINITY && (sheet_->constraints || function_->jacobian()(0, i) != 0);
    (is_tied ? tied : loose).push_back(i);
  }
  double before = -INFINITY;
  for (int round = 0; round < kMaxRounds; ++round) {
    for (const int& i : tied) search_along(std::span(&i, 1), start);
    if (!loose.empty()) follow_kinks(loose, start);
    const std::vector<int> held = at_kinks(start);
    Verdict verdict = ascend(start, held);
    // A search that has run into a kink has still gained, and the next round goes on from there.
    if (held.size() < sheet_->kinked.size() && !result_.is_maximum()) {
      const bool has_gained =
          result_.value > before && result_.parameters.allFinite() && verdict != Verdict::singular;
      if (has_gained) start = result_.parameters;
      verdict = ascend(start, sheet_->kinked);
    }
    const bool is_done =
        (loose.empty() && tied.size() == 1) || result_.value < before + 1e-11 + 1e-15 * std::abs(before);
    if (verdict != Verdict::maximum || is_done) return verdict;
    before = result_.value;
    for (int i = 0; i < start.size(); ++i) {
      if (std::ranges::count(result_.held, i) == 0) start[i] = result_.parameters[i];
    }
  }
  return Verdict::lost;
}

Verdict Tether::climb(const Vector& start) {
  const Verdict smooth = ascend(start, {});
  if (sheet_->kinked.empty() || (smooth == Verdict::maximum && result_.is_maximum())) return smooth;
  return climb_over_kinks(start);
}

Verdict Tether::climb_freely(Sheet& sheet, const Vector& start) {
  sheet_ = &sheet, slack_ = INFINITY, known_ = nullptr;
  wrap(*sheet.likelihood);
  return climb(start);
}

void Tether::describe(const Vector& parameters, const Vector& start, Point& out) {
  sheet_->start();
  out.parameters = parameters, out.start = start;
  inner().anchor_at(start, true, x_);
  const optimize::Evaluation& at = unpenalised(x_, Order::hessian);
  function_->move_to(x_, Order::gradient);
  sheet_->deviations(x_, at, deviations_);
  out.height = at.value;
  out.spread = spread_of(*function_, deviations_);
  typical_ = deviations_ * std::sqrt(observations());
  for (int i = 0; i < typical_.size(); ++i) typical_[i] = axis(i).unit_free ? 1 : typical_[i];
  if (parameters != start) {
    inner().anchor_at(parameters, true, x_);
    inner().evaluate(x_, Order::value, at_);
    function_->move_to(x_, Order::value);
    out.height = at_.value;
  }
  out.quantity = function_->values()[0];
}

// From the result, except that a coordinate that has run to an edge could not come back from there.
void Tether::start_again() {
  next_ = result_.parameters;
  const auto bring_back = [&](int i) {
    const likelihood::Coordinate& range = inner().coordinate(i);
    const bool stays =
        next_[i] == range.least || next_[i] == range.most || std::ranges::count(options_.kinked, i) > 0;
    if (!stays || next_[i] == range.lower || next_[i] == range.upper) next_[i] = from_[i];
  };
  std::ranges::for_each(result_.held, bring_back);
  std::ranges::for_each(result_.culprits, bring_back, &estimate::Culprit::parameter);
  if (next_ != result_.parameters) {
    inner().anchor_at(next_, true, x_);
    inner().evaluate(x_, Order::value, at_);
    if (!std::isfinite(at_.value)) next_ = from_;
  }
  from_ = next_;
}

void Tether::pull(const Vector& start, double aim, double slack, double slope, Point& out,
                  const Vector* known) {
  from_ = start;
  // Kinks and constraints can put maxima side by side.
  known_ = sheet_->kinked.empty() && !sheet_->constraints ? known : nullptr;
  Verdict verdict;
  for (int round = 0;; ++round) {
    inner().anchor_at(from_, true, x_);
    function_->move_to(x_, Order::value);
    const double gap = std::abs(function_->values()[0] - aim);
    const bool is_last = !(gap > kFar * slack) || (round > 0 && gap > 3 * slack_) || round == 100;
    slack_ = is_last ? slack : gap / 30;
    target_ = is_last ? aim - std::clamp(slope * slack, -10.0, 10.0) * slack : aim;
    verdict = climb(from_);
    if (verdict == Verdict::known || !result_.parameters.allFinite() ||
        result_.parameters.size() != from_.size()) {
      out.verdict = verdict == Verdict::maximum ? Verdict::lost : verdict, out.height = NAN;
      return;
    }
    start_again();
    if (is_last || verdict != Verdict::maximum) break;
  }
  describe(result_.parameters, from_, out);
  out.height += result_.unreached;
  out.has_run_away = !sheet_->is_singular && sheet_->rows && inner().is_degenerate(x_);
  out.is_rough = out.has_run_away || result_.status != Status::converged;
  out.slope = (out.quantity - target_) / slack_ / slack_;
  // The spread is that at the start, where a coordinate that was brought back may have left it no digits.
  if (from_ != result_.parameters && out.spread > 0 && out.spread < 1e-15 * std::abs(out.quantity)) {
    out.spread = std::clamp(1 / std::abs(out.slope), out.spread, std::abs(out.quantity));
  }
  const bool is_sound = std::isfinite(out.height) && std::isfinite(out.quantity);
  out.verdict = verdict == Verdict::maximum && !is_sound ? Verdict::lost : verdict;
}

}  // namespace wilks::inference
