#include <optional>

#include "multivariate/elliptical_search.hpp"
#include "multivariate/normal.hpp"

namespace wilks::multivariate {
namespace {

constexpr double kSmallGain = 1e-3;  // a step of Newton's costs little more than one of EM's

// By Isserlis' theorem. The mean and the covariance are independent.
Matrix correlation_of_estimates(const Layout& layout, const Matrix& r) {
  const int d = layout.d, first = layout.factor_at();
  Matrix out = Matrix::Zero(layout.reported_size(), layout.reported_size());
  if (layout.centre) out.topLeftCorner(d, d) = r;
  const Eigen::ArrayXXd deviations = (1 + r.array().square()).sqrt();
  for (int b = 0; layout.factor && b < d; ++b) {
    for (int a = 0; a < d; ++a) {
      const Matrix half = r.col(a) * r.row(b);
      Eigen::Map<Eigen::ArrayXXd>(&out(first, first + a + b * d), d, d) =
          (half + half.transpose()).array() / (deviations * deviations(a, b));
    }
  }
  return out;
}

Result closed_form(const Layout& layout, Ellipse best, const Vector& mean, const Matrix& covariance,
                   double count, double loglik) {
  const int d = layout.d;
  const Vector deviations = covariance.diagonal().cwiseSqrt();
  const Matrix scales = deviations * deviations.transpose(), correlation = covariance.cwiseQuotient(scales);
  Vector estimates(layout.reported_size()), errors(layout.reported_size());
  if (layout.centre) estimates.head(d) = mean, errors.head(d) = deviations;
  if (layout.factor) {
    estimates.tail(d * d) = covariance.reshaped();
    errors.tail(d * d) = (scales.array() * (1 + correlation.array().square()).sqrt()).reshaped();
  }
  Result result = exact_result(Status::converged, loglik, std::move(estimates), errors / std::sqrt(count));
  result.form_correlation = [layout, correlation] { return correlation_of_estimates(layout, correlation); };
  result.ellipse = std::move(best);
  return result;
}

Result fit_complete(const EllipticalRequest& request, const Scatter& scatter) {
  const Layout layout = request.layout();
  const int d = layout.d;
  Ellipse best = request.fill({INFINITY, scatter.mean, {}});
  Matrix covariance = request.scatter.is_fixed ? Matrix(request.scatter.value.reshaped(d, d)) : Matrix();
  if (layout.factor) {
    covariance = scatter.covariance_about(best.centre);
    if (!covariance.allFinite()) return no_estimate(Status::invalid, 0);
    best.factor = lower_root(covariance);
  }
  const Dependence found = request.dependence(best.factor);
  const bool is_singular = !found.columns.empty() || (layout.factor && scatter.rows < d + layout.centre);
  if (is_singular && !request.procedure.constraints) return request.singular(found, scatter.rows);

  const Vector mean = request.sample.origin + best.centre;
  const bool is_ill_conditioned = !is_singular && found.inflation > kIllConditioned;
  if (is_plain(request.procedure) && layout.factor && !is_ill_conditioned) {
    const double each = d * (kLogSqrt2Pi + 0.5) + best.factor.diagonal().array().log().sum();
    return closed_form(layout, best, mean, covariance, scatter.weight, -scatter.weight * each);
  }
  NormalLikelihood likelihood(request.sample, layout, {pattern_of(request.sample, scatter)});
  if (is_plain(request.procedure)) {
    Matrix unused;
    return closed_form(layout, best, mean, covariance, scatter.weight,
                       likelihood.moments(best, Order::value, unused).value);
  }
  require_room_to_search(layout.size(), layout.reported_size());
  if (is_singular) best = request.upright(INFINITY, best.centre, covariance.diagonal().cwiseSqrt());
  return climb(likelihood, request, best);
}

// Each column's own mean and deviation, and the rows that each pair of columns has in common.
struct Margins {
  Margins(const EllipticalRequest& request, const std::vector<Pattern>& patterns);

  Vector mean, deviations;
  Matrix overlaps;
};

Margins::Margins(const EllipticalRequest& request, const std::vector<Pattern>& patterns) {
  const int d = request.sample.dimension();
  const auto presence = [&](const Pattern& pattern) {
    Vector present = Vector::Ones(d);
    for (int j : pattern.missing) present[j] = 0;
    return present;
  };
  overlaps.setZero(d, d);
  mean.setZero(d);
  for (const Pattern& pattern : patterns) {
    const Vector present = presence(pattern);
    overlaps.noalias() += pattern.weight * present * present.transpose();
    mean += pattern.weight * pattern.mean;
  }
  const Vector counts = (overlaps.diagonal().array() > 0).select(overlaps.diagonal(), 1);
  mean = request.centre.is_fixed ? Vector(request.centre.value - request.sample.origin)
                                 : mean.cwiseQuotient(counts);
  deviations.setZero(d);
  for (const Pattern& pattern : patterns) {
    deviations += pattern.spread.rowwise().squaredNorm() +
                  pattern.weight * presence(pattern).cwiseProduct(pattern.mean - mean).cwiseAbs2();
  }
  deviations = deviations.cwiseQuotient(counts).cwiseSqrt();
}

// The verdict that the margins alone give, if any.
std::optional<Result> judge_margins(const Layout& layout, const Margins& margins) {
  std::vector<int> unseen, constant, apart;
  for (int j = 0; j < layout.d; ++j) {
    if (margins.overlaps(j, j) == 0 && layout.size() > 0) unseen.push_back(j);
    if (margins.deviations[j] == 0 && layout.factor) constant.push_back(j);
    for (int k = 0; layout.factor && k < j && apart.empty(); ++k) {
      if (margins.overlaps(j, k) == 0) apart = {k, j};
    }
  }
  const int size = layout.reported_size();
  if (!unseen.empty()) return no_estimate(Status::unidentified, size, Flaw::unseen, unseen);
  if (!constant.empty()) return no_estimate(Status::unbounded, size, Flaw::constant, constant);
  if (!apart.empty()) return no_estimate(Status::unidentified, size, Flaw::never_together, apart);
  return {};
}

// A good start, if there are plenty of them.
std::optional<Ellipse> of_complete_rows(const EllipticalRequest& request,
                                        const std::vector<Pattern>& patterns) {
  const int d = request.sample.dimension();
  const auto complete =
      std::ranges::find_if(patterns, [](const Pattern& pattern) { return pattern.missing.empty(); });
  if (complete == patterns.end() || complete->rows < 20 * d || complete->spread.cols() < d) return {};
  const Ellipse start =
      request.fill({INFINITY, complete->mean, complete->spread / std::sqrt(complete->weight)});
  return request.dependence(start.factor).columns.empty() ? std::optional(start) : std::nullopt;
}

Result fit_incomplete(const EllipticalRequest& request, NormalLikelihood& likelihood, std::int64_t rows) {
  const Margins margins(request, likelihood.patterns());
  const Ellipse upright = request.upright(INFINITY, margins.mean, margins.deviations);
  // Constraints may supply what the sample lacks.
  const std::optional<Result> verdict = judge_margins(request.layout(), margins);
  if (verdict && !request.procedure.constraints) return *verdict;
  Ellipse frame = of_complete_rows(request, likelihood.patterns()).value_or(upright);
  const Dependence found =
      request.scatter.is_fixed ? Dependence() : approach(likelihood, request, kSmallGain, frame);
  if (!found.columns.empty() && !request.procedure.constraints) return request.singular(found, rows);
  Result result = climb(likelihood, request, found.columns.empty() ? frame : upright);
  if (!verdict || result.is_maximum()) return result;
  // Constraints that do supply a missing covariance may supply one that makes the matrix singular.
  const bool has_collapsed = verdict->flaw == Flaw::never_together && result.flaw == Flaw::collapsing;
  return has_collapsed ? result : *verdict;
}

}  // namespace

Result fit_normal(Sample& sample, const std::vector<Slot>& slots, const Procedure& procedure) {
  const EllipticalRequest request{sample, slots[0], slots[1], slots[2], procedure};
  require_room_for_square("the covariance matrix", sample.dimension(), 12);
  place_origin(sample, kFewValues);
  if (sample.marginalizes()) {
    std::vector<Pattern> patterns = group_by_pattern(sample);
    if (patterns.empty()) return no_estimate(Status::invalid, 0);
    if (patterns.size() > 1 || !patterns[0].missing.empty()) {
      const Layout layout = request.layout();
      require_room_to_search(layout.size(), layout.reported_size());
      std::int64_t rows = 0;
      for (const Pattern& pattern : patterns) rows += pattern.rows;
      NormalLikelihood likelihood(sample, layout, std::move(patterns));
      return fit_incomplete(request, likelihood, rows).counted(rows, likelihood.observations());
    }
    sample.omit_incomplete_rows();
  }
  const Scatter scatter = scatter_of(sample);
  if (!scatter.is_usable()) return no_estimate(Status::invalid, 0);
  return fit_complete(request, scatter).counted(scatter.rows, scatter.weight);
}

}  // namespace wilks::multivariate
