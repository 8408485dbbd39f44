#include "estimate/fitter.hpp"

#include <algorithm>

#include "engine/subsample.hpp"
#include "estimate/constraints.hpp"
#include "estimate/curve.hpp"
#include "estimate/guesses.hpp"
#include "estimate/kinks.hpp"
#include "graph/kinks.hpp"

namespace wilks::estimate {

using likelihood::RowModel;

namespace {

// From a subsample this much smaller, Newton's method needs about three passes.
constexpr std::int64_t kThinning = 24;
constexpr std::int64_t kLeastSubsample = 1536;
constexpr std::int64_t kRowsForEach = 40;  // coordinate
// It is a copy, so that this bounds the extra memory of a fit.
constexpr std::int64_t kMostSubsampleCells = 1 << 22;

constexpr std::size_t kFirstGuesses = 4, kMostGuesses = 12;

// Values closer than this are the same maximum.
double tie(const Estimate& estimate) {
  return 1e-7 + 1e-12 * (std::abs(estimate.value) + estimate.observations);
}

// Maxima by their value, then the others by what they tell.
bool is_better(const Estimate& a, const Estimate& b) {
  if (a.is_maximum() && b.is_maximum()) {
    return std::abs(a.value - b.value) > tie(a) ? a.value > b.value : a.limits.size() > b.limits.size();
  }
  return a.status != b.status ? a.status < b.status : a.value > b.value || std::isnan(b.value);
}

// A curved constraint can have several maxima where the likelihood has one.
bool is_curved(const Procedure& procedure) {
  return procedure.constraints && !procedure.constraints->function.is_linear();
}

}  // namespace

Fitter::Fitter(const Estimator& estimator)
    : estimator_(estimator),
      model_(estimator.model.specification()),
      has_choices_(
          std::ranges::any_of(model_.parameters, [](const auto& one) { return !one.choices.empty(); })),
      likelihood_(estimator.model),
      limits_(estimator.limits.size()) {}

Estimate& Fitter::add_result() {
  if (found_ == results_.size()) results_.emplace_back();
  return results_[found_++];
}

bool Fitter::has_maximum() const {
  return std::any_of(results_.begin(), results_.begin() + found_, std::mem_fn(&Estimate::is_maximum));
}

Estimate& Fitter::best() {
  const std::span found(results_.data(), found_);
  Estimate* chosen = &found[0];
  for (Estimate& result : found) chosen = is_better(result, *chosen) ? &result : chosen;
  // A maximum is not the estimate if a lost search has seen better.
  for (Estimate& result : found) {
    const bool lost = result.status == Status::failed || result.status == Status::unidentified;
    if (lost && !model_.singular && chosen->is_maximum() &&
        result.value > chosen->value + 1e3 * tie(*chosen)) {
      chosen = &result;
    }
  }
  return *chosen;
}

// Formulas that merely look kinked are searched so only when nothing else has explained the failure.
void Fitter::climb_over_kinks(Estimate& result) {
  std::vector<int> kinked;
  for (int i = 0; i < likelihood_.size(); ++i) {
    if (likelihood_.parameter_at(i).kinked) kinked.push_back(i);
  }
  if (kinked.empty() && result.status != Status::unbounded) {
    kinked = graph::parameters_at_kinks(model_.graph, model_.log_density);
    for (int& i : kinked) i = likelihood_.first_coordinate(i);
  }
  std::erase_if(kinked, [&](int i) { return std::ranges::count(ascent_options_.kinked, i) > 0; });
  if (kinked.empty() || likelihood_.is_constant()) return;
  Estimate found;
  ascend_over_kinks(likelihood_, kinked, result.start, ascent_options_, found);
  if (found.status < result.status) result = found;
}

// The search took them for real numbers; the best whole ones are next to where it ended.
void Fitter::round_to_whole_numbers(Estimate& result) {
  for (int i = 0; i < likelihood_.size() && result.is_maximum(); ++i) {
    if (!likelihood_.parameter_at(i).whole || std::ranges::count(ascent_options_.kinked, i) > 0) continue;
    ascent_options_.kinked.push_back(i);
    ascent_options_.from_maximum = true;
    Vector down = result.parameters, up = down;
    down[i] = std::floor(down[i]), up[i] = std::ceil(up[i]);
    Estimate other;
    ascent_.run(likelihood_, down, ascent_options_, result);
    ascent_.run(likelihood_, up, ascent_options_, other);
    if (result.parameters[i] != down[i] || (other.parameters[i] == up[i] && is_better(other, result)))
      result = other;
  }
}

const Estimate& Fitter::climb(const Vector& start, bool from_maximum) {
  ascent_options_.from_maximum = from_maximum;
  ascent_options_.kinked.clear();
  for (int i = 0; i < start.size(); ++i) {
    const likelihood::ParameterSpecification& parameter = likelihood_.parameter_at(i);
    if (!parameter.choices.empty() || (from_maximum && parameter.kinked)) ascent_options_.kinked.push_back(i);
  }
  Estimate& result = add_result();
  ascent_.run(likelihood_, start, ascent_options_, result);
  if (!result.is_maximum()) climb_over_kinks(result);
  round_to_whole_numbers(result);
  return result;
}

void Fitter::climb_from(const Vector& origin, bool from_maximum) {
  if (!has_choices_ && !model_.curve) return void(climb(origin, from_maximum));
  Vector start = origin;
  if (!has_choices_ && ascent_options_.procedure.method == optimize::Method::automatic) {
    fit_curve(likelihood_, model_, start);
  }
  for (std::size_t combination = 0;; ++combination) {
    std::size_t digits = combination;
    for (int i = 0; i < start.size(); ++i) {
      const std::vector<double>& choices = likelihood_.parameter_at(i).choices;
      if (!choices.empty()) start[i] = choices[digits % choices.size()], digits /= choices.size();
    }
    if (digits > 0) return;
    climb(start, from_maximum);
  }
}

void Fitter::climb_from_rules(const Vector& given) {
  starts_ = Eigen::Map<const Matrix>(likelihood_.run(RowModel::kStarts).data(), likelihood_.size(),
                                     std::ssize(model_.starts));
  for (int k = 0; k < starts_.cols(); ++k) {
    start_ = starts_.col(k);
    if (given.size() > 0) start_ = given.array().isNaN().select(start_, given);
    if (start_.hasNaN()) start_ = best_guesses(likelihood_, model_, start_, 1)[0];
    climb_from(start_, model_.closed_form && given.size() == 0 && !ascent_options_.procedure.constraints);
    if (given.size() > 0) break;
  }
}

void Fitter::climb_from_guesses(const Vector& given) {
  std::size_t tried = 0;
  for (const Vector& start : best_guesses(likelihood_, model_, given, kMostGuesses)) {
    if (tried++ >= kFirstGuesses && has_maximum() && !is_curved(ascent_options_.procedure)) break;
    climb_from(start);
  }
}

// A named method takes one path on all rows, and never begins at a closed form.
void Fitter::climb_by_name(const Vector& given) {
  if (model_.closed_form || model_.starts.empty()) {
    climb_from(best_guesses(likelihood_, model_, given, 1)[0]);
  } else {
    climb_from_rules(given.size() > 0 ? given : Vector::Constant(likelihood_.size(), NAN));
  }
}

std::int64_t Fitter::subsample_size() const {
  const engine::Table& table = *likelihood_.data().table;
  // Anything less than all rows would miss the rare levels of a large factor.
  if (std::ranges::any_of(likelihood_.data().designs, &design::Design::sparse_count)) return table.rows;
  const std::int64_t most = kMostSubsampleCells / (std::ssize(table.columns) + 1);
  return std::max(
      {kLeastSubsample, kRowsForEach * likelihood_.size(), std::min(table.rows / kThinning, most)});
}

// Climbs from each distinct maximum of a subsample that chance alone may have put behind the best.
void Fitter::climb_from_subsample(const FitOptions& options) {
  likelihood::Data data = likelihood_.data();
  const std::int64_t size = subsample_size();
  const engine::Subsample subsample(*data.table, size, data.threads);
  data.table = &subsample.table();
  const double row_weight = likelihood_.observations() / static_cast<double>(size);
  if (!coarse_) coarse_ = std::make_unique<Fitter>(estimator_);
  coarse_->explore(data, {options.start, options.procedure}, 0.05 * row_weight);

  const Estimate& leader = coarse_->best();
  std::vector<double> visited;
  for (const Estimate& result : std::span(coarse_->results_.data(), coarse_->found_)) {
    const auto is_same = [&](double value) { return std::abs(value - result.value) < 0.01 * row_weight; };
    const bool contends =
        result.is_maximum() && result.value > leader.value - 5 * std::sqrt(size) * row_weight;
    if (!(contends || &result == &leader) || std::ranges::any_of(visited, is_same)) continue;
    if (result.status == Status::invalid || result.status == Status::empty) continue;
    visited.push_back(result.value);
    climb(result.status == Status::converged ? result.parameters : result.start);
  }
}

void Fitter::explore(const likelihood::Data& data, const FitOptions& options, double good_enough) {
  found_ = 0;
  ascent_options_.procedure = options.procedure;
  ascent_options_.good_enough = good_enough;
  ascent_options_.keep_history = options.keep_history;
  likelihood_.bind(data);
  if (!likelihood_.is_valid() || !(likelihood_.observations() > 0)) {
    Estimate& result = add_result() = {};
    result.status = likelihood_.is_valid() ? Status::empty : Status::invalid;
    return;
  }

  if (options.procedure.method != optimize::Method::automatic) return climb_by_name(options.start);
  const bool passes_are_dear = estimator_.model.program().plans[int(optimize::Order::hessian)].reads_rows();
  if (passes_are_dear && !model_.closed_form && data.table->rows > 4 * subsample_size()) {
    climb_from_subsample(options);
    // The subsample has tried every start, unless it has missed something rare.
    if (found_ > 0 && best().status != Status::failed) return;
  }
  const bool is_given = options.start.size() > 0 && (!model_.closed_form || options.procedure.constraints);
  if (is_given) model_.starts.empty() ? climb_from_guesses(options.start) : climb_from_rules(options.start);
  if (model_.starts.size() != 1 || !has_maximum()) climb_from_rules({});
  // A limit is one candidate among several, and not worth a blind search.
  const bool is_hopeless = found_ > 0 && (likelihood_.is_constant() || !model_.approach.empty());
  if ((model_.starts.empty() || is_curved(options.procedure) || !has_maximum()) && !is_hopeless)
    climb_from_guesses({});
}

// A limit is the answer if nothing else is higher, not even a search that starts right beside it.
void Fitter::consider_limit(int index) {
  if (!limits_[index]) limits_[index] = std::make_unique<Fitter>(*estimator_.limits[index]);
  Fitter& smaller = *limits_[index];
  const Estimate& limit =
      smaller.fit(likelihood_.data(), {{}, ascent_options_.procedure, ascent_options_.keep_history});
  const double ceiling = limit.value + tie(limit);
  if (!limit.is_maximum() || (best().is_maximum() && best().value > ceiling)) return;

  const bool was_approached = best().value <= ceiling && best().value > limit.value - 1e3 * tie(limit);
  if (!was_approached && limit.limits.empty()) {
    const std::span<const double> near = smaller.likelihood_.run(RowModel::kApproach, &limit.parameters);
    start_ = Eigen::Map<const Vector>(near.data(), std::ssize(near));
    if (climb(start_).value > ceiling) return;
  }
  Estimate& result = add_result() = limit;
  result.status = Status::boundary;
  result.culprits.clear();
  result.limits.insert(result.limits.begin(), index);
}

const Estimate& Fitter::fit(const likelihood::Data& data, const FitOptions& options) {
  explore(data, options, 0);
  if (results_[0].status > Status::failed) return results_[0];
  for (int index = 0; index < std::ssize(limits_); ++index) consider_limit(index);
  Estimate& result = best();
  result.is_constant = !result.is_maximum() && likelihood_.is_constant();
  if (result.is_constant) result.status = Status::unbounded;
  return result;
}

}  // namespace wilks::estimate
