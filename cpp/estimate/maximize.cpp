#include "estimate/maximize.hpp"

#include <algorithm>

#include "estimate/ascent.hpp"

namespace wilks::estimate {
namespace {

using optimize::Method;

constexpr char kKink[] = "f has a kink in ";

// Whether the last steps gained next to nothing and grew shorter. On the way to infinity they keep their
// length.
bool closes_in(const Estimate& out) {
  constexpr int kSteps = 4;
  const Eigen::Index width = 1 + out.estimates.size(), count = std::ssize(out.history) / width;
  if (count <= kSteps) return false;
  const Eigen::Map<const Matrix> path(out.history.data(), width, count);
  const Eigen::ArrayXXd steps = path.rightCols(kSteps) - path.middleCols(count - kSteps - 1, kSteps);
  return steps.row(0).sum() < 1e-6 &&
         std::ranges::all_of(
             out.culprits,
             [&](const Culprit& one) {
               const auto lengths = steps.row(1 + one.parameter).abs();
               return (lengths.tail(kSteps - 1) < 0.95 * lengths.head(kSteps - 1)).all();
             });
}

// A formula shows its poles and kinks in its graph. A black box shows them only where the search has ended.
void diagnose(const likelihood::BlackBox& box, likelihood::BlackBoxLikelihood& likelihood, Estimate& out) {
  const Vector& x = out.parameters;
  const auto blame = [&](const Eigen::ArrayXd& shares) {
    out.status = Status::unbounded;
    out.culprits.clear();
    for (int i = 0; i < x.size(); ++i) {
      if (shares[i] > 1e-2 * shares.maxCoeff()) out.culprits.push_back({i, x[i] > box.start[i] ? 1 : -1});
    }
  };
  const bool is_unbounded = out.status == Status::unbounded;
  if (likelihood.is_degenerate(x) || (is_unbounded && out.culprits.empty()))
    return blame(likelihood.momentum(x));
  if (likelihood.rises_beyond(x)) {
    // Near a limit, as under separation, differences lose the curvature before Newton's method sees a drift.
    if (!is_unbounded) blame((x - box.start).array().abs());
    return;
  }
  for (int i = 0; i < likelihood.size(); ++i) {
    if (!likelihood.has_kink(x, i)) continue;
    out.status = Status::failed;
    out.remark = kKink + box.label(i) +
                 " where the search ended, so no maximum can be verified there and no standard error exists.";
    return;
  }
  if (is_unbounded && closes_in(out)) {
    out.status = Status::unidentified;
    out.remark = "The search closes in on a point where f has no curvature in " +
                 box.label(out.culprits[0].parameter) +
                 ", so no maximum can be verified there and no standard error exists. Fix that parameter, or "
                 "write f in one that acts to first order, such as its square.";
  }
}

Estimate climb(likelihood::BlackBox& box, const Vector& start, Procedure procedure, Method method) {
  AscentOptions options;
  options.procedure = std::move(procedure);
  options.procedure.method = method;
  options.keep_history = true;
  likelihood::BlackBoxLikelihood likelihood(box);
  Estimate out;
  Ascent().run(likelihood, start, options, out);
  if (!out.is_maximum() && out.remark.empty()) diagnose(box, likelihood, out);
  if (box.term_count() == 0) out.observations = NAN;
  return out;
}

Estimate maximize(likelihood::BlackBox& box, const Vector& start, const Procedure& procedure) {
  if (procedure.method != Method::automatic) return climb(box, start, procedure, procedure.method);
  // A Hessian costs as many calls as several steps of BFGS. But Newton's path may avoid what ended that one.
  const Estimate first = climb(box, start, procedure, Method::bfgs);
  if (first.is_maximum()) return first;
  const Estimate second = climb(box, start, procedure, Method::newton);
  // A kink, once it is found, explains whatever else a search has made of it.
  const auto rank = [](const Estimate& one) { return std::pair(!one.remark.starts_with(kKink), one.status); };
  const bool is_better = second.is_maximum() ? second.value >= first.value : rank(second) < rank(first);
  return is_better ? second : first;
}

}  // namespace

likelihood::BlackBoxLikelihood& BlackBoxSubject::likelihood(std::span<const int>) {
  return likelihood_ ? *likelihood_ : likelihood_.emplace(box_);
}

const Estimate& BlackBoxSubject::search(const Vector& start, const Procedure& procedure) {
  if (start.size() == 0) return result_ = maximize(box_, box_.start, procedure);
  return result_ = maximize(box_, start.array().isNaN().select(box_.start, start), procedure);
}

}  // namespace wilks::estimate
