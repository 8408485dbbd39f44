#include "estimate/narrow_ridge.hpp"

#include <Eigen/Cholesky>
#include <utility>

#include "estimate/report.hpp"
#include "optimize/held.hpp"

namespace wilks::estimate {
namespace {

using optimize::Curvature;
using optimize::Order;

constexpr int kMaxCoordinates = 30;
constexpr int kMaxSteps = 20;

// The spacing of the profile's values, in standard errors, and the most noise that leaves those three digits.
constexpr double kSpacing = 0.15;
constexpr double kMostNoise = 1e-5;

// Central differences on seven points: the slope, the curvature, and the sixth, scaled to measure noise.
const Eigen::Matrix<double, 3, 7> kDifferences{
    {-1. / 60, 3. / 20, -3. / 4, 0, 3. / 4, -3. / 20, 1. / 60},
    {1. / 90, -3. / 20, 3. / 2, -49. / 18, 3. / 2, -3. / 20, 1. / 90},
    {1. / 30, -6. / 30, 15. / 30, -20. / 30, 15. / 30, -6. / 30, 1. / 30}};

// The maximum with the leading coordinate held.
struct Crest {
  optimize::Search search;
  Vector tangent;     // how all coordinates follow the leader
  Matrix covariance;  // of the others

  double value() const { return search.at.value; }
};

class Profile {
 public:
  Profile(likelihood::Likelihood& likelihood, int leader) : likelihood_(likelihood), leader_(leader) {}

  // Leaves the trail at the top, with its covariance. Returns false if there is none that doubles can show.
  bool climb(Trail& trail);

  // From the top, whose standard error is given with the sign of the way to go.
  std::optional<Crest> descend(const Vector& top, double error, double cut);

 private:
  std::optional<Crest> crest_near(const Vector& x);
  std::optional<Crest> crest_beside(const Crest& from, double step) {
    return crest_near(from.search.x + step * from.tangent);
  }
  double rough_error(const Crest& centre);
  std::optional<Eigen::Vector3d> differences(const Crest& centre, double step);

  likelihood::Likelihood& likelihood_;
  const int leader_;
  const double share_ = std::min(1.0, likelihood_.observations());  // weights may add up to less than one row
  optimize::Newton newton_;
};

std::optional<Crest> Profile::crest_near(const Vector& x) {
  for (int i = 0; i < x.size(); ++i) {
    if (!(x[i] > likelihood_.axis(i).lower && x[i] < likelihood_.axis(i).upper)) return {};
  }
  const std::vector<int> held{leader_};
  optimize::Held across(likelihood_, held);
  Crest crest;
  optimize::Search& search = crest.search;
  across.evaluate(search.x = x, Order::hessian, search.at);
  if (!search.at.is_finite(Order::hessian) ||
      newton_.run(across, search, nullptr, 0, false) != optimize::Stop::maximum)
    return {};
  across.evaluate(search.x, Order::hessian, search.at);
  Curvature curvature;
  curvature.factor(search.at, likelihood_.observations());
  if (!curvature.is_definite() || curvature.weakest() < 1e-12 || likelihood_.is_degenerate(search.x))
    return {};
  curvature.invert(crest.covariance);
  crest.covariance(leader_, leader_) = 0;

  likelihood_.evaluate(search.x, Order::hessian, search.at);
  crest.tangent = crest.covariance * search.at.hessian.col(leader_);
  crest.tangent[leader_] = 1;
  double rounding = 0;
  for (int i = 0; i < x.size(); ++i)
    rounding += std::abs(search.at.hessian(i, i)) * std::pow(likelihood_.resolution(search.x, i), 2);
  if (!(rounding < 100 * kMostNoise * kMostNoise * share_)) return {};
  return crest;
}

// From ever longer steps, until the profile bends. NaN if it never does, or bends upwards.
double Profile::rough_error(const Crest& centre) {
  double step = 1e3 * std::sqrt(share_ / std::abs(centre.search.at.hessian(leader_, leader_)));
  for (int decade = 0; decade < 10; ++decade, step *= 10) {
    const std::optional<Crest> left = crest_beside(centre, -step),
                               right = left ? crest_beside(centre, step) : left;
    if (!right) break;
    const double bend = (2 * centre.value() - left->value() - right->value()) / share_;
    if (std::abs(bend) > 20 * kMostNoise) return step / std::sqrt(bend);
  }
  return NAN;
}

std::optional<Eigen::Vector3d> Profile::differences(const Crest& centre, double step) {
  Eigen::Vector<double, 7> rises = Eigen::Vector<double, 7>::Zero();
  for (int side : {-1, 1}) {
    std::optional<Crest> crest = centre;
    for (int k = 1; k <= 3; ++k) {
      if (!(crest = crest_beside(*crest, side * step))) return {};
      rises[3 + side * k] = (crest->value() - centre.value()) / share_;
    }
  }
  return kDifferences * rises;
}

// Newton's method in one dimension.
bool Profile::climb(Trail& trail) {
  std::optional<Crest> centre = crest_near(trail.search.x);
  double error = centre ? rough_error(*centre) : NAN;
  for (int iteration = 0; iteration < kMaxSteps && centre && error > 0; ++iteration) {
    const double spacing = kSpacing * error;
    const std::optional<Eigen::Vector3d> found = differences(*centre, spacing);
    if (!found) return false;
    const double slope = (*found)[0], bend = -(*found)[1], noise = std::abs((*found)[2]);
    const double before = std::exchange(error, spacing / std::sqrt(bend));
    const double step = std::clamp(spacing * slope / bend, -2 * error, 2 * error);
    centre = crest_beside(*centre, step);
    const bool is_settled =
        std::abs(step) < (1e-6 + 30 * noise) * error && std::abs(error / before - 1) < 1e-2;
    if (!centre || !is_settled) continue;
    trail.search = centre->search;
    trail.covariance =
        centre->covariance + error * error / share_ * centre->tangent * centre->tangent.transpose();
    return noise < kMostNoise;
  }
  return false;
}

// The secant method on the root of the fall, which is nearly linear.
std::optional<Crest> Profile::descend(const Vector& top, double error, double cut) {
  std::optional<Crest> crest = crest_near(top);
  if (!crest) return {};
  const double peak = crest->value(), wanted = std::sqrt(peak - cut);
  double root = 0, step = error * std::sqrt(share_);
  for (int iteration = 0; iteration < kMaxSteps && (crest = crest_beside(*crest, step)); ++iteration) {
    const double before = std::exchange(root, std::sqrt(peak - crest->value()));
    if (std::abs(crest->value() - cut) < kMostNoise * share_) return crest;
    if (!((root - before) * step * error > 0)) break;
    step *= std::clamp((wanted - root) / (root - before), -2.0, 2.0);
  }
  return {};
}

}  // namespace

bool is_on_narrow_ridge(const Estimate& estimate) {
  const bool is_plain =
      estimate.status == Status::converged && estimate.held.empty() && estimate.active_constraints == 0 &&
      estimate.estimates.size() == estimate.parameters.size() && estimate.estimates == estimate.parameters;
  if (!is_plain || estimate.correlation.rows() > kMaxCoordinates || estimate.correlation.rows() < 2)
    return false;
  const Eigen::LLT<Eigen::Matrix<double, -1, -1, 0, kMaxCoordinates, kMaxCoordinates>> factor(
      estimate.correlation);
  return factor.info() != Eigen::Success || factor.matrixLLT().diagonal().minCoeff() < 1e-6;
}

std::optional<Vector> end_of_narrow_ridge(likelihood::Likelihood& likelihood, const Estimate& estimate,
                                          int parameter, int direction, double cut) {
  Vector x;
  likelihood.anchor_at(estimate.parameters, false, x);
  const double error =
      estimate.errors[parameter] / likelihood.coordinate(parameter).rate(estimate.parameters[parameter]);
  const std::optional<Crest> end = Profile(likelihood, parameter).descend(x, direction * error, cut);
  if (!end) return {};
  likelihood.parameters(end->search.x, x);
  return x;
}

void ascend_narrow_ridge(likelihood::Likelihood& likelihood, Estimate& result) {
  if (result.is_maximum() || !result.held.empty() || likelihood.size() > kMaxCoordinates) return;
  Trail trail;
  trail.begin(likelihood, result.parameters, false, {});
  if (!trail.evaluate()) return;
  const optimize::Evaluation at = trail.search.at;
  const Vector flattest = Curvature::flat_directions(at, likelihood.observations()).col(0);
  Vector shares = flattest.cwiseAbs().cwiseProduct(at.hessian.diagonal().cwiseAbs().cwiseSqrt());
  if (!(std::abs(flattest.dot(at.hessian * flattest)) < 1e-8 * shares.squaredNorm())) return;

  // Some coordinates straighten the ridge better than others.
  for (int attempt = 0, leader = 0; attempt < 2 && shares.maxCoeff(&leader) > 0; ++attempt) {
    shares[leader] = 0;
    trail.search.x = trail.start_x;
    if (!Profile(likelihood, leader).climb(trail)) continue;
    trail.search.iterations = result.iterations, trail.search.passes = result.passes;
    result.status = Status::converged;
    result.culprits.clear();
    Matrix jacobian;
    return report(trail, jacobian, result);
  }
}

}  // namespace wilks::estimate
