#include "estimate/climber.hpp"

#include <algorithm>

#include "estimate/curve.hpp"
#include "estimate/kinks.hpp"
#include "graph/kinks.hpp"

namespace wilks::estimate {
namespace {

// Maxima by their value, a limit before its equal; then the others by what they tell.
bool is_better(const Estimate& a, const Estimate& b) {
  if (a.is_maximum() && b.is_maximum()) {
    return std::abs(a.value - b.value) > a.tie() ? a.value > b.value : a.limits.size() > b.limits.size();
  }
  return a.status != b.status ? a.status < b.status : a.value > b.value || std::isnan(b.value);
}

bool is_lost(const Estimate& result) {
  return result.status == Status::failed || result.status == Status::unidentified;
}

}  // namespace

Climber::Climber(likelihood::RowLikelihood& likelihood, const likelihood::Specification& model)
    : likelihood_(likelihood),
      model_(model),
      has_choices_(
          std::ranges::any_of(model.parameters, [](const auto& one) { return !one.choices.empty(); })) {}

void Climber::begin(const Procedure& procedure, double good_enough, bool keep_history) {
  found_ = 0;
  options_.procedure = procedure;
  options_.good_enough = good_enough;
  options_.keep_history = keep_history;
}

Estimate& Climber::add_result() {
  if (found_ == results_.size()) results_.emplace_back();
  return results_[found_++];
}

Estimate& Climber::best() {
  Estimate* chosen = &results_[0];
  if (found_ == 1) return *chosen;
  for (Estimate& result : results()) chosen = is_better(result, *chosen) ? &result : chosen;
  // A maximum is not the estimate if a lost search has seen better, unless it is a regular one beside a
  // singularity.
  for (Estimate& result : results()) {
    const bool beats = chosen->is_maximum() && result.value > chosen->value + 1e3 * chosen->tie();
    if (beats && is_lost(result) && (!model_.singular || !chosen->limits.empty())) chosen = &result;
  }
  // Other searches take the ends of a ridge of maxima for an edge or for a way to infinity.
  for (Estimate& result : results()) {
    const bool is_as_high = std::abs(result.value - chosen->value) < 1e3 * result.tie();
    const bool is_on_ridge = result.status == Status::unidentified && result.is_on_curved_ridge;
    if (is_on_ridge && chosen->limits.empty() &&
        (is_as_high || (!chosen->is_maximum() && result.value > chosen->value)))
      chosen = &result;
  }
  return *chosen;
}

void Climber::hold_settled(bool from_maximum) {
  options_.from_maximum = from_maximum;
  options_.kinked.clear();
  for (int i = 0; i < likelihood_.size(); ++i) {
    const likelihood::ParameterSpecification& parameter = likelihood_.parameter_at(i);
    if (!parameter.choices.empty() || (from_maximum && parameter.kinked)) options_.kinked.push_back(i);
  }
}

void Climber::climb_over_kinks(std::vector<int> kinked, Estimate& result) {
  std::erase_if(kinked, [&](int i) { return std::ranges::count(options_.kinked, i) > 0; });
  if (kinked.empty() || likelihood_.is_constant()) return;
  Estimate found;
  ascend_over_kinks(likelihood_, kinked, result.start, options_, found);
  if (found.status < result.status) result = found;
}

void Climber::look_for_kinks() {
  if (found_ == 0 || !is_lost(best())) return;
  std::vector<int> kinked = graph::parameters_at_kinks(model_.graph, model_.log_density);
  for (int& i : kinked) i = likelihood_.first_coordinate(i);
  if (std::ranges::all_of(kinked, [&](int i) { return likelihood_.parameter_at(i).kinked; })) return;
  hold_settled(false);
  Estimate& result = best();
  climb_over_kinks(kinked, result);
  round_to_whole_numbers(result);
}

// The search took them for real numbers; the best whole ones are next to where it ended.
void Climber::round_to_whole_numbers(Estimate& result) {
  for (int i = 0; i < likelihood_.size() && result.is_maximum(); ++i) {
    if (!likelihood_.parameter_at(i).whole || std::ranges::count(options_.kinked, i) > 0) continue;
    options_.kinked.push_back(i);
    options_.from_maximum = true;
    Vector down = result.parameters, up = down;
    down[i] = std::floor(down[i]), up[i] = std::ceil(up[i]);
    Estimate other;
    ascent_.run(likelihood_, down, options_, result);
    ascent_.run(likelihood_, up, options_, other);
    const bool up_wins = other.parameters[i] == up[i] && is_better(other, result);
    if (up_wins || result.parameters[i] != down[i]) result = other;
  }
}

const Estimate& Climber::climb(const Vector& start, bool from_maximum) {
  hold_settled(from_maximum);
  Estimate& result = add_result();
  ascent_.run(likelihood_, start, options_, result);
  if (!result.is_maximum()) {
    std::vector<int> declared;
    for (int i = 0; i < likelihood_.size(); ++i) {
      if (likelihood_.parameter_at(i).kinked) declared.push_back(i);
    }
    climb_over_kinks(declared, result);
  }
  round_to_whole_numbers(result);
  return result;
}

void Climber::climb_from(const Vector& origin, bool from_maximum) {
  if (!has_choices_ && !model_.curve) return void(climb(origin, from_maximum));
  Vector start = origin;
  if (!has_choices_ && options_.procedure.method == optimize::Method::automatic)
    fit_curve(likelihood_, model_, start);
  for (std::size_t k = 0; likelihood_.choose(k, start); ++k) climb(start, from_maximum);
}

}  // namespace wilks::estimate
