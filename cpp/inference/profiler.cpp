#include "inference/profiler.hpp"

#include <algorithm>
#include <numeric>

#include "estimate/narrow_ridge.hpp"
#include "watch/watch.hpp"

namespace wilks::inference {

using optimize::Order;

namespace {

constexpr std::size_t kMostFunctions = 64;  // that keep their storage

bool is_estimate_alone(const estimate::Derived& derived) {
  const estimate::Formulas& formulas = derived.formulas();
  return formulas.graph[formulas.values[0]].op == graph::Op::parameter;
}

}  // namespace

void Profiler::begin(estimate::Subject& subject, const Estimate& estimate,
                     const estimate::Procedure& procedure, double drop) {
  estimate_ = &estimate;
  narrow_ = estimate::is_on_narrow_ridge(estimate) ? &subject.likelihood(estimate.limits) : nullptr;
  const double rounding = 1e-11 * (std::abs(estimate.value) + std::fmax(estimate.observations, 1));
  levels_ = {estimate.value, estimate.value - drop, estimate.value + 1e-4 + rounding};
  atlas_.survey(subject, estimate, procedure, levels_.cut);
}

estimate::DerivedEvaluator& Profiler::function_in(const Sheet& sheet) {
  const std::shared_ptr<const estimate::Derived>& derived = quantity_->at(sheet.limits);
  estimate::DerivedEvaluator& function =
      functions_.try_emplace(derived, *derived, *sheet.likelihood).first->second;
  function.attach(*sheet.likelihood, sheet.angles);
  return function;
}

double Profiler::at_top(Sheet& sheet) {
  estimate::DerivedEvaluator& function = function_in(sheet);
  // An estimate on an edge is reported as the edge itself, although the search may have stopped short of it.
  const bool is_estimate = sheet.value == estimate_->value && sheet.limits == estimate_->limits &&
                           sheet.top == estimate_->parameters;
  if (is_estimate && !sheet.on_edge.empty() && !function.derived().reads_parameters()) {
    const double value = function.values_at(estimate_->estimates.data())[0];
    if (!std::isnan(value) || estimate_->estimates.hasNaN()) return value;
  }
  sheet.likelihood->anchor_at(sheet.top, true, x_);
  function.move_to(x_, Order::value);
  return function.values()[0];
}

void Profiler::mark(const Sheet& sheet, const Vector& parameters, double height) {
  marked_ = sheet.likelihood, marked_angles_ = sheet.angles, parameters_ = parameters, height_ = height;
}

Vector Profiler::estimates() {
  if (!marked_) return estimate_->estimates;
  Vector estimates;
  marked_->anchor_at(parameters_, true, x_);
  marked_->report(x_, estimates, nullptr);
  for (const auto& [k, i, offset] : marked_angles_) estimates[k] = parameters_[i] + offset;
  return estimates;
}

// The real numbers have led to `relaxed`. The whole ones that reach furthest are next to that point.
End Profiler::whole_end(Sheet& sheet, const End& relaxed) {
  End best{at_top(sheet), relaxed.reach};
  Vector start = sheet.start(), furthest = sheet.top;
  const Vector near = found_;
  Sheet slice;
  for (std::size_t sides = 0; sides < std::size_t{1} << std::min<std::size_t>(sheet.whole.size(), 16);
       ++sides) {
    for (std::size_t k = 0; k < sheet.whole.size(); ++k) {
      const int i = sheet.whole[k];
      start[i] = sides >> k & 1 ? std::ceil(near[i]) : std::floor(near[i]);
    }
    if (!atlas_.slice(sheet, sheet.whole, start, slice) || !(slice.value > levels_.cut)) continue;
    const End end = end_in(slice, {at_top(slice), Reach::open});
    if (end.value == at_top(slice)) found_ = slice.top;
    if (end.reach > Reach::singular) return end;
    if (is_further(end.value, best.value)) best.value = end.value, furthest = found_;
  }
  found_ = furthest;
  return best;
}

std::optional<double> Profiler::fast_end(Sheet& sheet) {
  // Inequalities that are slack at the top and at the end play no part.
  const bool is_free =
      !sheet.constraints || (!sheet.has_equalities() && atlas_.size() == 1 && !estimate_->multipliers.any());
  if (!sheet.is_regular || !is_free) return {};
  const std::optional<double> end = newton_.run(sheet, function_in(sheet), levels_, direction_);
  if (!end || (sheet.constraints && !sheet.allows(newton_.x()))) return {};
  sheet.likelihood->parameters(newton_.x(), found_);
  found_height_ = levels_.cut;
  return end;
}

// `best` is the furthest end so far, and is given back if the sheet does not reach beyond it.
End Profiler::end_in(Sheet& sheet, const End& best) {
  watch::checkpoint();
  End end = best;
  double lost_at = NAN;  // how far a walk has come that then failed
  const auto take = [&](const End& found) {
    if (found.reach == Reach::failed) {
      if (!is_further(lost_at, walk_.point().quantity)) lost_at = walk_.point().quantity;
    } else if (found.reach == Reach::higher || outdoes(found, end)) {
      end = found, found_ = walk_.point().parameters, found_height_ = walk_.point().height;
    }
  };
  const std::optional<double> fast = fast_end(sheet);
  if (fast) {
    if (outdoes({*fast, Reach::crossing}, end)) end = {*fast, Reach::crossing};
    const bool is_plain = newton_.was_quick() && sheet.likelihood->observations() >= kManyObservations;
    if (sheet.approaches.empty() && (is_plain || sheet.rules <= 1)) return end;
  }
  walk_.begin(sheet, function_in(sheet), levels_, direction_);
  if (best.reach == Reach::open && best.value == walk_.range_end()) return best;
  if (!fast) take(sheet.has_top ? walk_.from_top() : walk_.beyond(best, sheet.start()));
  const bool is_lost = !std::isnan(lost_at);

  // The highest point for a value of the quantity may lie on another branch than the one that was followed.
  for (const Vector& start : sheet.other_starts()) {
    if (end.reach > Reach::open || end.value == direction_ * INFINITY || end.value == walk_.range_end())
      break;
    const bool is_own = end.reach == Reach::crossing && end.value != best.value;
    const End found = walk_.beyond(end, start, is_own ? &found_ : nullptr);
    if (found.reach != Reach::failed || is_further(walk_.point().quantity, end.value)) take(found);
  }
  // A walk that was lost on its way to what has been reached otherwise does no harm.
  const bool falls_short =
      is_further(lost_at, end.value) || (is_lost && end.value == lost_at && end.reach == Reach::open);
  if (end.reach != Reach::higher && falls_short && end.value != direction_ * INFINITY) return {};
  const bool is_relaxed = !sheet.whole.empty() && end.reach <= Reach::open &&
                          is_further(end.value, best.value) && std::isfinite(end.value);
  return is_relaxed ? whole_end(sheet, end) : end;
}

// The other ways to an end trust the Hessian. Without it, only a parameter itself can be followed.
End Profiler::narrow_end() {
  const estimate::Derived& derived = *quantity_->at(estimate_->limits);
  if (!is_estimate_alone(derived)) return {};
  const int i = derived.formulas().graph[derived.formulas().values[0]].index % derived.estimates();
  const std::optional<Vector> end =
      estimate::end_of_narrow_ridge(*narrow_, *estimate_, i, direction_, levels_.cut);
  if (!end) return {};
  marked_ = narrow_, marked_angles_.clear(), parameters_ = *end, height_ = levels_.cut;
  return {parameters_[i], Reach::crossing};
}

End Profiler::furthest(const Quantity& quantity, int direction) {
  quantity_ = &quantity, direction_ = direction, marked_ = nullptr;
  if (functions_.size() > kMostFunctions) functions_.clear();
  if (narrow_) return narrow_end();
  if (atlas_.has_gap()) return {};

  // The tops are in the confidence set.
  End best{-direction * INFINITY, Reach::open};
  for (int k = 0; k < atlas_.size(); ++k) {
    Sheet& sheet = atlas_[k];
    if (!sheet.has_top || !(sheet.value > levels_.cut)) continue;
    if (sheet.value > levels_.ceiling) return mark(sheet, sheet.top, sheet.value), End{NAN, Reach::higher};
    const double value = at_top(sheet);
    if (std::isnan(value) && is_estimate_alone(function_in(sheet).derived())) {
      // A parameter that has no meaning there may as well have any value.
      Sheet& whole = atlas_[atlas_.size() - 1];
      walk_.begin(whole, function_in(whole), levels_, direction);
      if (walk_.range_end()) return {*walk_.range_end(), Reach::open};
    }
    if (std::isnan(value) && sheet.value == levels_.top && sheet.limits == estimate_->limits) {
      return {NAN, Reach::undefined};
    }
    if (is_further(value, best.value)) best.value = value, mark(sheet, sheet.top, sheet.value);
  }
  for (int k = 0; k < atlas_.size() && best.value != direction * INFINITY; ++k) {
    Sheet& sheet = atlas_[k];
    if (!(sheet.value > levels_.cut) || (sheet.has_top && std::isnan(at_top(sheet)))) continue;
    const End end = end_in(sheet, best);
    if (end.reach > Reach::singular) return mark(sheet, found_, found_height_), end;
    if (outdoes(end, best)) best = end, mark(sheet, found_, found_height_);
  }
  // An end at one of a parameter's choices is open only if no further choice has been ruled out.
  for (int k = 0; k < atlas_.size() && best.reach == Reach::open; ++k) {
    Sheet& sheet = atlas_[k];
    const bool is_ruled_out = !sheet.settled.empty() && !(sheet.value > levels_.cut);
    if (is_ruled_out && is_further(at_top(sheet), best.value)) best.reach = Reach::crossing;
  }
  return best;
}

Ends Profiler::ends(const Quantity& quantity, std::span<const int> directions) {
  // One end alone cannot tell whether a pole on the other side opens it.
  const bool may_wrap = !quantity.at(estimate_->limits)->is_linear();
  Ends found;
  for (int direction : {-1, 1}) {
    if (!may_wrap && std::ranges::count(directions, direction) == 0) continue;
    const End end = furthest(quantity, direction);
    if (end.reach == Reach::higher) return {end, end};
    if (end.wraps) return {{-INFINITY, Reach::open}, {INFINITY, Reach::open}};
    (direction < 0 ? found.low : found.high) = end;
  }
  return found;
}

bool Profiler::heights(const Quantity& quantity, std::span<const double> values, double* out) {
  quantity_ = &quantity;
  if (narrow_ && !is_estimate_alone(*quantity.at(estimate_->limits)))
    return std::fill_n(out, values.size(), NAN), true;
  std::vector<int> order(values.size()), side;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int k) { return values[k]; });
  std::vector<double> doubts(values.size(), atlas_.has_gap() ? INFINITY : -INFINITY);
  std::fill_n(out, values.size(), -INFINITY);
  // From the highest down, since a sheet adds nothing where the profile is above its top.
  std::vector<int> sheets(atlas_.size());
  std::iota(sheets.begin(), sheets.end(), 0);
  std::ranges::stable_sort(sheets, std::greater(),
                           [&](int k) { return std::fmax(atlas_[k].value, -INFINITY); });
  for (int k : sheets) {
    Sheet& sheet = atlas_[k];
    const double top = sheet.whole.empty() ? sheet.value : INFINITY;  // real numbers may reach higher
    const double centre = at_top(sheet);
    if (std::isnan(centre) || sheet.value == -INFINITY) continue;
    for (int direction : {-1, 1}) {
      side = order;
      std::erase_if(side, [&](int j) { return (values[j] >= centre) != (direction > 0) || out[j] > top; });
      if (side.empty()) continue;
      if (direction < 0) std::ranges::reverse(side);
      walk_.begin(sheet, function_in(sheet), levels_, direction);
      if (walk_.trace(values, side, out, doubts.data())) continue;
      mark(sheet, walk_.point().parameters, walk_.point().height);
      return false;
    }
  }
  for (std::size_t k = 0; k < values.size(); ++k) out[k] = doubts[k] > out[k] + 1e-4 ? NAN : out[k];
  return true;
}

}  // namespace wilks::inference
