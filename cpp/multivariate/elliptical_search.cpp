#include "multivariate/elliptical_search.hpp"

#include <numeric>

namespace wilks::multivariate {
namespace {

constexpr int kMostApproachSteps = 100;

// Below one degree of freedom there may be several maxima, and far above it df hardly matters.
constexpr double kLeastApproachDf = 1, kMostApproachDf = 100;

// A search that has failed at such a variance inflation was on its way to a singularity.
constexpr double kSuspect = 1e7;

// Returns about what it gains for each observation. Dividing by the sum of the t's weights, and not by the
// count, makes the steps much longer.
double take_em_step(const Layout& layout, const Moments& sums, double count, Ellipse& ellipse) {
  const Vector shift = layout.centre ? Vector(sums.first / sums.mass) : Vector::Zero(layout.d);
  double gain = shift.squaredNorm() / 2;
  ellipse.centre += ellipse.factor * shift;
  if (layout.factor) {
    const Matrix identity = Matrix::Identity(layout.d, layout.d);
    const Matrix scatter = (sums.excess + count * identity) / sums.mass - shift * shift.transpose();
    gain += (scatter - identity).squaredNorm() / 4;
    ellipse.factor = ellipse.factor * lower_root(scatter);
  }
  if (layout.df) {
    const double step = sums.df_slope / std::max(std::abs(sums.df_curvature), std::abs(sums.df_slope));
    const double df = std::clamp(ellipse.df * std::exp(step), kLeastApproachDf, kMostApproachDf);
    gain += std::abs(sums.df_slope * std::log(df / ellipse.df)) / (2 * count);
    ellipse.df = df;
  }
  return gain;
}

// A named method is to iterate, so it does not begin at the frame, which may be the estimate itself.
Ellipse displaced(Ellipse ellipse) {
  const auto d = ellipse.centre.size();
  ellipse.centre += ellipse.factor * Vector::Constant(d, 0.5 / std::sqrt(d));
  ellipse.factor *= 1.25;
  return ellipse;
}

}  // namespace

Ellipse EllipticalRequest::fill(Ellipse ellipse, bool with_starts) const {
  const int d = sample.dimension();
  const auto applies = [&](const Slot& slot) { return slot.is_fixed || (with_starts && slot.is_given()); };
  if (applies(df)) ellipse.df = df.value[0];
  if (applies(centre)) ellipse.centre = centre.value - sample.origin;
  if (applies(scatter)) ellipse.factor = lower_root(scatter.value.reshaped(d, d));
  return ellipse;
}

Ellipse EllipticalRequest::upright(double its_df, const Vector& its_centre, const Vector& deviations) const {
  const Vector sizes =
      (deviations.array() > 0).select(deviations, deviations.any() ? deviations.maxCoeff() : 1);
  return fill({its_df, its_centre, sizes.asDiagonal()});
}

Dependence EllipticalRequest::dependence(const Matrix& factor, double most_inflation) const {
  if (scatter.is_fixed) return {};
  return find_dependence(factor, sample.rounding(), most_inflation);
}

Result EllipticalRequest::singular(const Dependence& found, std::int64_t rows) const {
  const int d = sample.dimension();
  if (rows < d + !centre.is_fixed) {
    std::vector<int> all(d);
    std::iota(all.begin(), all.end(), 0);
    return no_estimate(Status::unbounded, layout().reported_size(), Flaw::few_rows, all);
  }
  const Flaw flaw = found.is_constant ? Flaw::constant : Flaw::collinear;
  return no_estimate(Status::unbounded, layout().reported_size(), flaw, found.columns);
}

Dependence approach(const Elliptical& likelihood, const EllipticalRequest& request, double small_gain,
                    Ellipse& ellipse) {
  const Vector collapsed = ellipse.factor.diagonal() / kSingular;
  const double count = likelihood.observations();
  Matrix unused;
  for (int step = 0; step < kMostApproachSteps; ++step) {
    const Moments sums = likelihood.moments(ellipse, Order::gradient, unused);
    if (!std::isfinite(sums.value)) break;
    const double gain = take_em_step(likelihood.layout(), sums, count, ellipse);
    if (Dependence found = request.dependence(ellipse.factor); !found.columns.empty()) return found;
    const bool has_collapsed = (ellipse.factor.diagonal().array() < collapsed.array()).any();
    if (has_collapsed || gain < small_gain) break;
  }
  return {};
}

Result climb_from(Elliptical& likelihood, const Ellipse& start, const Procedure& procedure) {
  Result result = ascend(likelihood, likelihood.locate(start), procedure);
  if (result.is_maximum()) result.ellipse = likelihood.ellipse_at(result.parameters);
  return result;
}

Result climb(Elliptical& likelihood, const EllipticalRequest& request, const Ellipse& frame) {
  const Layout& layout = likelihood.layout();
  const bool is_named = request.procedure.method != optimize::Method::automatic;
  likelihood.set_frame(frame);
  const Ellipse start = request.fill(is_named ? displaced(frame) : frame, true);
  Result result = climb_from(likelihood, start, request.procedure);
  if (!result.is_maximum() && !is_named && likelihood.locate(start) != likelihood.locate(frame)) {
    result = climb_from(likelihood, frame, request.procedure);
  }
  if (!layout.factor) return result;

  if (result.is_maximum()) {
    // Rounding may tell an entry's error from that of its mirror image.
    Eigen::Map<Matrix> errors(result.errors.tail(layout.d * layout.d).data(), layout.d, layout.d);
    errors = Matrix(errors.selfadjointView<Eigen::Lower>());
  } else if (result.parameters.size() == layout.size()) {
    result.columns = request.dependence(likelihood.ellipse_at(result.parameters).factor, kSuspect).columns;
    const bool has_risen = !request.procedure.constraints || result.status == Status::unbounded;
    if (!result.columns.empty() && has_risen)
      result.status = Status::unbounded, result.flaw = Flaw::collapsing;
  }
  return result;
}

}  // namespace wilks::multivariate
