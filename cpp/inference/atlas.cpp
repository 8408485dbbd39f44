#include "inference/atlas.hpp"

#include <numbers>

#include "estimate/constraints.hpp"
#include "graph/expr.hpp"

namespace wilks::inference {

using estimate::Estimate;
using estimate::Fitter;

namespace {

// An estimate that is infinite at a limit is this large near it.
constexpr double kNearLimit = 100;

// Sets the first infinite estimate to a large number.
std::shared_ptr<estimate::Constraints> near_limit(const Vector& estimates) {
  int k = 0;
  while (k + 1 < estimates.size() && !std::isinf(estimates[k])) ++k;
  graph::Graph graph;
  const graph::Id gap = (leaf(graph, graph::Op::parameter, k) - std::copysign(kNearLimit, estimates[k])).id;
  return std::make_shared<estimate::Constraints>(
      estimate::Constraints{{graph, std::span(&gap, 1), int(estimates.size())}, {false}, {"the limit"}});
}

// An angle follows its parameter one to one, and is back at its value after a turn.
void find_angles(Sheet& sheet) {
  constexpr double kTurn = 2 * std::numbers::pi, kStep = 1e-3;
  const auto report = [&](int i, double step) {
    Vector parameters = sheet.top;
    parameters[i] += step;
    return Vector(sheet.rows->run(likelihood::RowModel::kReport, &parameters));
  };
  for (int i = 0; i < sheet.top.size(); ++i) {
    if (sheet.rows->is_coefficient(i) || !sheet.rows->coordinate(i).is_real()) continue;
    const Vector here = report(i, 0), near = report(i, kStep), around = report(i, kTurn);
    for (int k = 0; k < here.size(); ++k) {
      const bool follows = std::abs(std::remainder(near[k] - here[k] - kStep, kTurn)) < 1e-9;
      const double offset = here[k] - sheet.top[i];
      // The estimates of a mixture may have changed places.
      const bool returns = !((around.array() - here[k] - kTurn).abs() < 1e-6).any();
      if (follows && returns) sheet.angles.push_back({k, i, offset});
    }
  }
}

}  // namespace

Sheet& Atlas::add(likelihood::Likelihood& likelihood) {
  if (size_ == std::ssize(sheets_)) sheets_.emplace_back();
  Sheet& sheet = sheets_[size_++];
  sheet.likelihood = &likelihood;
  sheet.rows = nullptr;
  sheet.limits = chain_;
  sheet.constraints = options_.procedure.constraints;
  sheet.rules = 0;
  sheet.is_singular = false;
  sheet.approaches.clear();
  sheet.angles.clear();
  sheet.settled.clear();
  return sheet;
}

Fitter& Atlas::fitter_of(const std::shared_ptr<estimate::Estimator>& estimator) {
  Limit& limit = limits_[chain_];
  if (limit.estimator != estimator) {
    limit.fitter = std::make_unique<Fitter>(*estimator);
    limit.estimator = estimator;
  }
  return *limit.fitter;
}

bool Atlas::slice(const Sheet& sheet, const std::vector<int>& coordinates, const Vector& start,
                  Sheet& slice) {
  slice = sheet;
  slice.settled.insert(slice.settled.end(), coordinates.begin(), coordinates.end());
  slice.set_approach(start, -INFINITY);
  const bool is_found = tether_.climb_freely(slice, start) == Verdict::maximum;
  slice.value = tether_.result().value;
  if (is_found) slice.set_top(tether_.result());
  if (!is_found && !sheet.has_top && !(slice.value > sheet.value)) return true;  // drawn to the limit
  return is_found;
}

// The sheet has the best combination of the choices. Adds the others.
void Atlas::add_choices(int index) {
  Sheet& best = sheets_[index];
  if (best.settled.empty()) return;
  Vector start = best.start();
  for (std::size_t k = 0; best.rows->choose(k, start); ++k) {
    if (start(best.settled) == best.top(best.settled)) continue;
    Sheet& other = add(*best.likelihood);
    if (slice(best, {}, start, other)) continue;
    has_gap_ |= other.value > floor_ && !best.is_singular;
    other.value = -INFINITY;
  }
}

// `depth` of the estimate's limits lead to the fitter. Returns the index of its sheet.
int Atlas::survey_rows(Fitter& fitter, const Estimate& estimate, std::size_t depth) {
  const estimate::Estimator& estimator = fitter.estimator();
  likelihood::RowLikelihood& rows = fitter.likelihood();
  const int top_limit = depth < estimate.limits.size() ? estimate.limits[depth] : -1;
  std::vector<Vector> approaches;
  std::size_t to_top = 0;
  for (int k = 0; k < std::ssize(estimator.limits); ++k) {
    chain_.push_back(k);
    Fitter& smaller = fitter_of(estimator.limits[k]);
    if (k == top_limit) smaller.bind(rows.data()), to_top = approaches.size();
    const Estimate& own = k == top_limit ? estimate : smaller.fit(rows.data(), options_);
    if (k == top_limit || (own.is_maximum() && own.value > floor_)) {
      Sheet& limit = sheets_[survey_rows(smaller, own, k == top_limit ? depth + 1 : 0)];
      approaches.emplace_back(limit.rows->run(likelihood::RowModel::kApproach, &limit.top));
    }
    chain_.pop_back();
  }
  const int index = size_;
  Sheet& sheet = add(rows);
  const likelihood::Specification& model = estimator.model.specification();
  sheet.rows = &rows;
  sheet.rules = static_cast<int>(model.starts.size());
  sheet.is_singular = model.singular;
  sheet.approaches = std::move(approaches);
  top_limit < 0 ? sheet.set_top(estimate) : sheet.set_approach(sheet.approaches[to_top], estimate.value);
  if (!model.reported.empty()) find_angles(sheet);
  add_choices(index);
  return index;
}

// Such a subject does not list its limits, so only that of the estimate is known.
void Atlas::survey_other(estimate::Subject& subject, const Estimate& estimate) {
  chain_ = estimate.limits;
  add(subject.likelihood(chain_)).set_top(estimate);
  if (chain_.empty()) return;
  chain_.clear();
  const double value = estimate.value;
  const Estimate& near = subject.search({}, constrain(options_.procedure, near_limit(estimate.estimates)));
  has_gap_ = !near.is_maximum() || !near.limits.empty();
  if (!has_gap_) add(subject.likelihood()).set_approach(near.parameters, value);
}

void Atlas::survey(estimate::Subject& subject, const Estimate& estimate, const estimate::Procedure& procedure,
                   double floor) {
  size_ = 0, has_gap_ = false, floor_ = floor;
  options_.procedure.constraints = procedure.constraints;
  chain_.clear();
  Fitter* const fitter = dynamic_cast<Fitter*>(&subject);
  fitter ? void(survey_rows(*fitter, estimate, 0)) : survey_other(subject, estimate);
}

}  // namespace wilks::inference
