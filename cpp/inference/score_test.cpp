#include "inference/score_test.hpp"

#include <Eigen/Cholesky>
#include <stdexcept>

#include "inference/span.hpp"

namespace wilks::inference {
namespace {

using likelihood::Coordinate;
using likelihood::Likelihood;
using optimize::Matrix;
using optimize::Order;
using optimize::Vector;

constexpr double kFar = 1e10;  // stands in for an infinite nuisance parameter
constexpr int kMaxApproaches = 12;

// Minus the Hessian by the parameters, carried to x. Away from a maximum, that by x itself would depend on
// how the coordinates bend.
Matrix observed_information(const Likelihood& likelihood, const Vector& x, const optimize::Evaluation& at) {
  Matrix information = -at.hessian;
  for (int i = 0; i < likelihood.size(); ++i) {
    const Coordinate& coordinate = likelihood.coordinate(i);
    const double bend = coordinate.bend(coordinate.value(x[i]));
    if (bend != 0) information(i, i) += bend * at.gradient[i];
  }
  return information;
}

struct Statistic {
  double value = NAN;  // if the information is not positive definite
  double pivot = NAN;  // the least of its Cholesky factor, at a unit diagonal
};

Statistic statistic_at(Likelihood& likelihood, const NullPoint& null, ScoreInformation kind) {
  Vector x, estimates;
  Matrix whole, jacobian;
  optimize::Evaluation at;
  likelihood.anchor_at(null.parameters, true, x);
  likelihood.evaluate(x, kind == ScoreInformation::observed ? Order::hessian : Order::gradient, at);
  if (kind == ScoreInformation::observed) {
    whole = observed_information(likelihood, x, at);
  } else {
    using optimize::Information;
    likelihood.information(
        x, kind == ScoreInformation::expected ? Information::expected : Information::outer_product, whole);
    if (const auto prior = likelihood.prior_derivatives(x)) whole -= prior->hessian;
  }
  likelihood.report(x, estimates, &jacobian);

  std::vector<int> free;
  for (int i = 0; i < likelihood.size(); ++i) {
    if (std::ranges::count(null.held, i) == 0) free.push_back(i);
  }
  const Vector units = whole.diagonal()(free).cwiseAbs().cwiseSqrt().cwiseInverse();
  const Matrix slopes = units.asDiagonal() * jacobian(Eigen::indexing::all, free).transpose();
  Matrix information = units.asDiagonal() * whole(free, free) * units.asDiagonal();
  // Constraints may be what identifies the model. Curvature across them changes nothing along them.
  Matrix normals = slopes * null.kept.transpose();
  for (auto normal : normals.colwise()) normal.normalize();
  information += normals * normals.transpose();
  const Eigen::LLT<Matrix> factor(information);
  const double pivot = factor.matrixLLT().diagonal().minCoeff<Eigen::PropagateNaN>();
  if (factor.info() != Eigen::Success || !(pivot > 1e-6)) return {};

  Span across;
  for (const auto normal : normals.colwise()) across.add(factor.matrixL().solve(Vector(normal)));
  Vector score = across.rest(factor.matrixL().solve(Vector(units.cwiseProduct(at.gradient(free)))));
  if (null.inward.size() > 0) {
    // A score that points out of the space is no evidence against the null.
    const Vector inward =
        across.rest(factor.matrixL().solve(Vector(slopes * null.inward))).stableNormalized();
    const double length = score.norm();
    score -= std::min(0.0, score.dot(inward)) * inward;
    if (score.norm() < 1e-10 * length) return {0, pivot};
  }
  return {score.squaredNorm(), pivot};
}

// On an edge both the score and its variance vanish. Their ratio has a limit, which it nears in proportion to
// the distance, unless the score is that of other parameters to first order: then the pivot falls too.
double statistic_towards(Likelihood& likelihood, NullPoint null, int i, ScoreInformation kind) {
  const Coordinate& coordinate = likelihood.coordinate(i);
  const double edge = null.parameters[i], inward = edge == coordinate.lower ? 1 : -1;
  double distance = 1e-3 * std::min(1.0, coordinate.upper - coordinate.lower);
  double last = NAN, last_pivot = NAN;
  for (int step = 0; step < kMaxApproaches; ++step, distance /= 10) {
    null.parameters[i] = std::isinf(edge) ? -inward / distance : edge + inward * distance;
    const auto [statistic, pivot] = statistic_at(likelihood, null, kind);
    if (std::isnan(statistic) || (pivot < 0.5 * last_pivot && pivot < 1e-3)) break;
    // A zero may be a score that has yet to change its sign.
    const bool is_steady =
        statistic > 0 ? std::abs(statistic - last) < 1e-3 * (statistic + 1e-3) : last == 0 && step > 2;
    if (is_steady && pivot > 0.9 * last_pivot) return std::max(0.0, statistic + (statistic - last) / 9);
    last = statistic, last_pivot = pivot;
  }
  return NAN;
}

}  // namespace

Score score_test(Likelihood& likelihood, NullPoint null, ScoreInformation information) {
  int approached = -1;
  for (int i = 0; i < likelihood.size(); ++i) {
    double& value = null.parameters[i];
    if (std::ranges::count(null.held, i) > 0) {
      if (std::isinf(value)) value = std::copysign(kFar, value);
    } else if (value == likelihood.coordinate(i).lower || value == likelihood.coordinate(i).upper) {
      approached = i;
    }
  }
  using enum ScoreInformation;
  const bool is_chosen = information != automatic;
  for (const ScoreInformation kind : {expected, observed, outer_product}) {
    // Near an edge, the Hessian is the difference of far larger terms.
    if (is_chosen ? kind != information : kind == observed && approached >= 0) continue;
    try {
      const double statistic = approached < 0 ? statistic_at(likelihood, null, kind).value
                                              : statistic_towards(likelihood, null, approached, kind);
      if (std::isfinite(statistic)) return {statistic, kind};
    } catch (const std::invalid_argument&) {
      if (is_chosen) throw;
    }
  }
  throw std::invalid_argument(
      "the score test needs an information matrix that is positive definite at the null, and here it is not; "
      "use kind='lr'");
}

}  // namespace wilks::inference
