#include "multivariate/elliptical_search.hpp"
#include "multivariate/normal.hpp"
#include "multivariate/student.hpp"

namespace wilks::multivariate {
namespace {

constexpr double kFirstDf = 4, kNearlyNormalDf = 300;
constexpr double kNormalMedianDeviation = 0.6745;
constexpr double kSmallGain = 1e-5;  // a step of Newton's costs many of EM's
constexpr std::int64_t kSmallSample = 200, kCentresTried = 48;
constexpr std::size_t kCentresClimbed = 4;

// Heavy tails can put a maximum on any cluster of rows, so some rows are tried as centres.
std::vector<Ellipse> best_centres(const StudentLikelihood& likelihood, const Sample& sample,
                                  Ellipse ellipse) {
  std::vector<std::pair<double, Ellipse>> tried;
  RowBlock block(sample);
  Matrix unused;
  const std::int64_t rows = sample.table().rows, count = std::min(rows, kCentresTried);
  for (std::int64_t k = 0; k < count; ++k) {
    const std::int64_t row = rows * k / count;
    const int n = block.load(row / engine::kBlockRows);
    if (n == 0) continue;
    ellipse.centre = block.values().row(static_cast<int>(row % engine::kBlockRows % n));
    const double value = likelihood.moments(ellipse, Order::value, unused).value;
    if (std::isfinite(value)) tried.emplace_back(value, ellipse);
  }
  std::ranges::stable_sort(tried, std::greater(), &std::pair<double, Ellipse>::first);
  std::vector<Ellipse> best;
  for (std::size_t k = 0; k < std::min(tried.size(), kCentresClimbed); ++k) best.push_back(tried[k].second);
  return best;
}

// With a free shape and a fixed df of at least one, the maximum is unique.
Result with_other_roots(Result found, StudentLikelihood& likelihood, const EllipticalRequest& request,
                        const Ellipse& frame, std::int64_t rows) {
  const Layout& layout = likelihood.layout();
  const bool has_roots = !layout.factor || (rows <= kSmallSample && (layout.df || frame.df < 1));
  if (!has_roots || request.procedure.method != optimize::Method::automatic) return found;
  Ellipse heavy = frame;
  if (layout.df) heavy.df = 1;
  std::vector<Ellipse> starts(layout.df, heavy);
  if (layout.centre && (!layout.factor || frame.df < 2)) {
    heavy.factor /= layout.factor ? 4 : 1;
    std::ranges::move(best_centres(likelihood, request.sample, heavy), std::back_inserter(starts));
  }
  for (const Ellipse& start : starts) {
    Result other = climb_from(likelihood, start, request.procedure);
    if (other.is_maximum() && (!found.is_maximum() || other.value > found.value + found.tie()))
      found = std::move(other);
  }
  return found;
}

// The normal distribution is the answer if nothing else is higher, not even a search that starts beside it.
Result with_limit(Result found, StudentLikelihood& likelihood, const EllipticalRequest& request,
                  const Scatter& scatter) {
  Ellipse frame = request.fill({INFINITY, scatter.mean, {}});
  if (!request.scatter.is_fixed) frame.factor = lower_root(scatter.covariance_about(frame.centre));
  if (!request.dependence(frame.factor).columns.empty()) return found;

  Layout layout = request.layout();
  layout.df = false;
  NormalLikelihood normal(request.sample, layout, {pattern_of(request.sample, scatter)});
  normal.set_frame(frame);
  // Constraints can only lower the limit, so the free one may settle the matter without them.
  Matrix unused;
  const double highest = normal.moments(frame, Order::value, unused).value;
  if (found.is_maximum() && found.value > highest + found.tie()) return found;

  Result limit = climb(normal, request, frame);
  const double ceiling = limit.value + limit.tie();
  if (!limit.is_maximum() || (found.is_maximum() && found.value > ceiling)) return found;
  const bool was_approached = found.value <= ceiling && found.value > limit.value - 1e3 * limit.tie();
  if (!was_approached) {
    Ellipse near = normal.ellipse_at(limit.parameters);
    near.df = kNearlyNormalDf;
    likelihood.set_frame(near);
    const Result beside = climb_from(likelihood, near, request.procedure);
    if (beside.value > ceiling) return beside.is_maximum() || found.is_maximum() ? beside : found;
  }
  limit.status = Status::boundary;
  limit.limits = {0};
  limit.errors[0] = NAN;
  return limit;
}

// Outliers can make the sample's covariance singular to rounding, so the search begins from medians.
Result fit_rows(const EllipticalRequest& request, const Scatter& scatter, const Vector& median_deviations) {
  const Layout layout = request.layout();
  const Vector gap = scatter.mean - request.fill({INFINITY, scatter.mean, {}}).centre;
  const Vector deviations = (scatter.products.diagonal() / scatter.weight + gap.cwiseAbs2()).cwiseSqrt();
  const Dependence constant = request.dependence(deviations.asDiagonal());
  const bool is_short = layout.factor && scatter.rows < layout.d + layout.centre;
  if ((constant.is_constant || is_short) && !request.procedure.constraints) {
    return request.singular(constant, scatter.rows);
  }

  StudentLikelihood likelihood(request.sample, layout, scatter.weight);
  if (layout.df) likelihood.bound_df(request.df.least, request.df.most);
  const Ellipse upright = request.upright(
      kFirstDf, Vector::Zero(layout.d),
      (median_deviations.array() > 0).select(median_deviations / kNormalMedianDeviation, deviations));
  Ellipse frame = upright;
  if (const Dependence found = approach(likelihood, request, kSmallGain, frame); !found.columns.empty()) {
    if (!request.procedure.constraints) return request.singular(found, scatter.rows);
    frame = upright;
  }
  Result found =
      with_other_roots(climb(likelihood, request, frame), likelihood, request, frame, scatter.rows);
  if (!layout.df || request.df.most < INFINITY) return found;
  return with_limit(std::move(found), likelihood, request, scatter);
}

}  // namespace

Result fit_student(Sample& sample, const std::vector<Slot>& slots, const Procedure& procedure) {
  const EllipticalRequest request{sample, slots[0], slots[1], slots[2], procedure};
  require_room_for_square("the shape matrix", sample.dimension(), 12);
  require_room_to_search(request.layout().size(), request.layout().reported_size());
  const Vector median_deviations = place_origin(sample, kManyValues);
  const Scatter scatter = scatter_of(sample);
  if (!scatter.is_usable()) return no_estimate(Status::invalid, 0);
  return fit_rows(request, scatter, median_deviations).counted(scatter.rows, scatter.weight);
}

}  // namespace wilks::multivariate
