#include "estimate/fitter.hpp"

#include <algorithm>

#include "design/excerpt.hpp"
#include "estimate/constraints.hpp"
#include "estimate/guesses.hpp"
#include "estimate/narrow_ridge.hpp"

namespace wilks::estimate {

using likelihood::RowModel;

namespace {

// From a subsample this much smaller, Newton's method needs about three passes.
constexpr std::int64_t kThinning = 24;
constexpr std::int64_t kLeastSubsample = 1536;
constexpr std::int64_t kRowsForEach = 40;  // coordinate
// It is a copy, so that this bounds the extra memory of a fit.
constexpr std::int64_t kMostSubsampleCells = 1 << 21;

// A search from many starts repays the sorting of a larger subsample, which is then thinned.
constexpr std::size_t kManyStarts = 8;
constexpr std::int64_t kLeastSorted = 1 << 16, kMostSorted = 1 << 20, kSortedThinning = 8;
constexpr std::int64_t kLeastKept = 1152, kMostKept = 3072;

constexpr std::size_t kFirstGuesses = 4, kMostGuesses = 12;

// A curved constraint can have several maxima where the likelihood has one.
bool is_curved(const Procedure& procedure) {
  return procedure.constraints && !procedure.constraints->function.is_linear();
}

}  // namespace

Fitter::Fitter(const Estimator& estimator)
    : estimator_(estimator),
      model_(estimator.model.specification()),
      likelihood_(estimator.model),
      climber_(likelihood_, model_),
      limits_(estimator.limits.size()) {}

void Fitter::climb_from_rules(const Vector& given) {
  // A whole start spares the rules their passes over the rows.
  if (given.size() > 0 && !given.hasNaN()) return climber_.climb_from(given);
  starts_ = Eigen::Map<const Matrix>(likelihood_.run(RowModel::kStarts).data(), likelihood_.size(),
                                     std::ssize(model_.starts));
  for (int k = 0; k < starts_.cols(); ++k) {
    const auto is_same = [&](const auto& earlier) { return earlier == starts_.col(k); };
    const auto before = starts_.leftCols(k);
    if (std::any_of(before.colwise().begin(), before.colwise().end(), is_same)) continue;
    start_ = starts_.col(k);
    if (given.size() > 0) start_ = given.array().isNaN().select(start_, given);
    if (start_.hasNaN()) start_ = best_guesses(likelihood_, model_, start_, 1)[0];
    climber_.climb_from(start_, model_.closed_form && given.size() == 0 && !options_->procedure.constraints);
    if (given.size() > 0) break;
  }
}

void Fitter::climb_from_guesses(const Vector& given) {
  std::size_t tried = 0;
  for (const Vector& start : best_guesses(likelihood_, model_, given, kMostGuesses)) {
    if (tried++ >= kFirstGuesses && climber_.has_maximum() && !is_curved(options_->procedure)) break;
    climber_.climb_from(start);
  }
}

// A named method takes one path on all rows, and never begins at a closed form.
void Fitter::climb_by_name(const Vector& given) {
  if (model_.closed_form || model_.starts.empty()) {
    climber_.climb_from(best_guesses(likelihood_, model_, given, 1)[0]);
  } else {
    climb_from_rules(given.size() > 0 ? given : Vector::Constant(likelihood_.size(), NAN));
  }
}

bool Fitter::sorts_subsample() const {
  const likelihood::Data& data = likelihood_.data();
  return model_.starts.size() >= kManyStarts && data.table->columns.size() == 1 && data.designs.empty();
}

std::int64_t Fitter::subsample_size() const {
  const engine::Table& table = *likelihood_.data().table;
  // A component stands out from chance with about the root of the rows, and then spans several kept ones.
  if (sorts_subsample()) return std::clamp<std::int64_t>(10 * std::sqrt(table.rows), kLeastKept, kMostKept);
  // Anything less than all rows would miss the rare levels of a large factor.
  if (std::ranges::any_of(likelihood_.data().designs, &design::Design::sparse_count)) return table.rows;
  const std::int64_t most =
      kMostSubsampleCells / design::Excerpt::cells_of_row(table, likelihood_.data().designs);
  return std::max(
      {kLeastSubsample, kRowsForEach * likelihood_.size(), std::min(table.rows / kThinning, most)});
}

// Pursues the maxima and limits of a subsample that chance alone may have put behind its best.
// Returns false if that leads nowhere, as when it has missed something rare.
bool Fitter::fit_from_subsample() {
  likelihood::Data data = likelihood_.data();
  const std::int64_t rows = data.table->rows, kept = subsample_size();
  const std::int64_t size =
      sorts_subsample() ? std::min(rows, std::clamp(rows / kSortedThinning, kLeastSorted, kMostSorted))
                        : kept;
  std::optional<design::Excerpt> subsample(std::in_place, *data.table, data.designs, size, kept,
                                           data.threads);
  data.table = &subsample->table(), data.designs = subsample->designs();
  const double row_weight = likelihood_.observations() / static_cast<double>(size);
  if (!coarse_) coarse_ = std::make_unique<Fitter>(estimator_);
  const Estimate& leader = coarse_->fit(data, {options_->start, options_->procedure}, 0.05 * row_weight);
  subsample.reset();  // each limit draws its own
  if (leader.status > Status::failed) return false;

  // The gap between distant maxima varies as the root of the rows. That to a limit varies as its own root.
  const double root = std::sqrt(size);
  const double maxima_above =
      leader.value - std::max(50.0, 5 * root * std::sqrt(1 - 1.0 * size / rows)) * row_weight;
  const double limits_above = leader.value - std::max(50.0, root / 2) * row_weight;
  std::vector<double> pursued;
  for (std::size_t k = 0; k < limits_.size(); ++k) {
    const Limit& coarse = coarse_->limits_[k];
    limits_[k].contends = !leader.is_maximum() || (coarse.contends && !(coarse.value < limits_above));
  }
  for (const Estimate& result : coarse_->climber_.results()) {
    const auto is_same = [&](double value) { return std::abs(value - result.value) < 0.01 * row_weight; };
    const bool is_regular = result.status == Status::converged;
    const bool drifted_to_limit =
        !is_regular && std::ranges::any_of(coarse_->limits_, is_same, &Limit::value);
    const bool contends = result.is_maximum() && result.value > maxima_above && !drifted_to_limit;
    if (!result.limits.empty() || !(contends || &result == &leader) || std::ranges::any_of(pursued, is_same))
      continue;
    pursued.push_back(result.value);
    climber_.climb(is_regular ? result.parameters : result.start);
  }
  conclude();
  if (climber_.results().empty()) return false;
  return sorts_subsample() ? climber_.best().is_maximum() : climber_.best().status != Status::failed;
}

void Fitter::climb_from_starts() {
  const Vector& given = options_->start;
  if (options_->procedure.method != optimize::Method::automatic) return climb_by_name(given);
  if (given.size() > 0 && (!model_.closed_form || options_->procedure.constraints)) {
    model_.starts.empty() ? climb_from_guesses(given) : climb_from_rules(given);
  }
  if (model_.starts.size() != 1 || !climber_.has_maximum()) climb_from_rules({});
  // A limit is one candidate among several, and not worth a blind search.
  const bool is_hopeless =
      !climber_.results().empty() && (likelihood_.is_constant() || !model_.approach.empty());
  if ((model_.starts.empty() || is_curved(options_->procedure) || !climber_.has_maximum()) && !is_hopeless) {
    climb_from_guesses({});
  }
}

double Fitter::value_at(const Vector& parameters) {
  Vector x;
  optimize::Evaluation at;
  likelihood_.Likelihood::anchor_at(parameters, false, x);
  likelihood_.evaluate(x, optimize::Order::value, at);
  return at.value;
}

Fitter& Fitter::fitter_of_limit(int index) {
  std::unique_ptr<Fitter>& fitter = limits_.at(index).fitter;
  if (!fitter) fitter = std::make_unique<Fitter>(*estimator_.limits[index]);
  return *fitter;
}

likelihood::RowLikelihood& Fitter::likelihood(std::span<const int> limits) {
  if (limits.empty()) return likelihood_;
  Fitter& smaller = fitter_of_limit(limits[0]);
  smaller.bind(likelihood_.data());
  return smaller.likelihood(limits.subspan(1));
}

// A limit is the answer if nothing else is higher, not even a search that starts right beside it.
void Fitter::consider_limit(int index) {
  Fitter& smaller = fitter_of_limit(index);
  const Procedure automatic{.constraints = options_->procedure.constraints};
  const Estimate& limit = smaller.fit(likelihood_.data(), {{}, automatic, options_->keep_history});
  if (!limit.is_maximum()) {
    limits_[index].value = limit.status == Status::unbounded ? -INFINITY : NAN;
    return;
  }
  limits_[index].value = limit.value;
  const double ceiling = limit.value + limit.tie();
  bool was_approached = false;
  if (!climber_.results().empty()) {
    const Estimate& rival = climber_.best();
    if (rival.is_maximum() && rival.value > ceiling) return;
    // Searches that end in a singularity say nothing against it, but an ordinary start that beats it does.
    if (!rival.is_maximum() && model_.singular && value_at(climber_.results()[0].start) > ceiling) return;
    // The same limit may be listed again, for another way to it.
    const auto is_here = [&](double value) {
      return value <= ceiling && value > limit.value - 1e3 * limit.tie();
    };
    was_approached =
        is_here(rival.value) && std::ranges::none_of(std::span(limits_).first(index), is_here, &Limit::value);
  }
  if (!was_approached && limit.limits.empty()) {
    start_ = smaller.likelihood_.run(RowModel::kApproach, &limit.parameters);
    if (climber_.climb(start_).value > ceiling) return;
  }
  Estimate& result = climber_.add_result() = limit;
  result.status = Status::boundary;
  result.culprits.clear();
  result.limits.insert(result.limits.begin(), index);
}

void Fitter::conclude() {
  const bool is_plain =
      model_.linear.empty() && !options_->procedure.constraints && !likelihood_.is_constant();
  if (is_plain && !climber_.results().empty() && !climber_.best().is_maximum()) {
    const auto height = [](const Estimate& one) { return std::isfinite(one.value) ? one.value : -INFINITY; };
    ascend_narrow_ridge(likelihood_, *std::ranges::max_element(climber_.results(), {}, height));
  }
  for (int index = 0; index < std::ssize(limits_); ++index) {
    if (limits_[index].contends) consider_limit(index);
  }
  climber_.look_for_kinks();
}

const Estimate& Fitter::fit(const likelihood::Data& data, const FitOptions& options, double good_enough) {
  bind(data);
  return search(options, good_enough);
}

const Estimate& Fitter::search(const Vector& start, const Procedure& procedure) {
  return search({start, procedure}, 0);
}

const Estimate& Fitter::search(const FitOptions& options, double good_enough) {
  options_ = &options;
  climber_.begin(options.procedure, good_enough, options.keep_history);
  for (Limit& limit : limits_) limit.value = NAN;
  if (!likelihood_.is_valid() || !(likelihood_.observations() > 0)) {
    Estimate& result = climber_.add_result() = {};
    result.status = likelihood_.is_valid() ? Status::empty : Status::invalid;
    return result;
  }

  const bool gains_from_subsample =
      options.procedure.method == optimize::Method::automatic && !model_.closed_form &&
      likelihood_.data().table->rows > 4 * subsample_size() &&
      estimator_.model.program().plans[int(optimize::Order::hessian)].reads_rows();
  if (!gains_from_subsample || !fit_from_subsample()) {
    for (Limit& limit : limits_) limit.contends = true;
    climb_from_starts();
    // A constraint may be undefined at every start, as a ratio of coefficients is at 0 / 0.
    if (is_curved(options.procedure) && !climber_.has_maximum()) {
      Fitter unconstrained(estimator_);
      const Procedure automatic;
      const Estimate& best = unconstrained.fit(likelihood_.data(), {options.start, automatic});
      if (best.is_maximum() && best.limits.empty()) climber_.climb_from(best.parameters);
    }
    conclude();
  }
  Estimate& result = climber_.best();
  result.is_constant = !result.is_maximum() && likelihood_.is_constant();
  if (result.is_constant) result.status = Status::unbounded;
  // Searches then stay where the spread is so large that nothing overflows, and their verdicts mean nothing.
  const auto overflowed = [](const Estimate& one) { return !std::isfinite(one.value); };
  if (result.status != Status::converged && std::ranges::any_of(climber_.results(), overflowed) &&
      likelihood_.run(RowModel::kTooWide)[0] != 0) {
    result.status = Status::failed;
    result.remark =
        "A value lies over 1e145 times as far from the others as their quartiles are apart, and the density "
        "overflows there. If it is a code for a missing value, leave it out; if not, censor it.";
  }
  return result;
}

}  // namespace wilks::estimate
