#include "empirical/likelihood.hpp"

#include <stdexcept>
#include <utility>

#include "calculus/doubles.hpp"
#include "empirical/start.hpp"
#include "optimize/held.hpp"
#include "optimize/newton.hpp"

namespace wilks::empirical {
namespace {

using optimize::Evaluation;
using optimize::Order;
using optimize::Stop;

constexpr int kMaxSteps = 3000;
// A path that cannot go on by this share of the way behind it has met the edge of the hull.
constexpr double kLeastAdvance = 1e-9;
// A profile that has not fallen within so many standard errors never does.
constexpr double kFarthest = 1e12;
// A fall for each row, beyond which the weights are far from equal.
constexpr double kFarFall = 0.01;

struct Lost : std::runtime_error {
  Lost() : std::runtime_error("no maximum over the other parameters was found at this value") {}
};

class Surface final : public optimize::Objective {
 public:
  Surface(Dual& dual, Point first) : dual_(dual), last_(std::move(first)) {}

  int size() const override { return dual_.equations().size; }
  optimize::Axis axis(int) const override { return {}; }
  double observations() const override { return dual_.rows(); }
  double resolution(const Vector& x, int i) const override { return calculus::spacing(x[i]); }
  void information(const Vector&, optimize::Information, Matrix&) override {
    throw std::invalid_argument("an empirical likelihood has only its Hessian");
  }

  void evaluate(const Vector& x, Order, Evaluation& at) override {
    Point point = visit(x);
    const bool is_possible = point.is_possible();
    at = is_possible ? point.at : Evaluation{-INFINITY, last_.at.gradient, last_.at.hessian};
    if (is_possible) last_ = std::move(point);
  }

  Point visit(const Vector& x) { return x == last_.x ? last_ : dual_.solve(x, last_); }

 private:
  Dual& dual_;
  Point last_;
};

// Minus the inverse Hessian of the parameters that are not held, times their part of a vector.
Vector solve_free(const Point& point, const std::vector<int>& held, Vector v, double rows) {
  Evaluation at = point.at;
  for (int k : held) {
    at.hessian.row(k).setZero(), at.hessian.col(k).setZero();
    at.hessian(k, k) = -rows, v[k] = 0;
  }
  optimize::Curvature curvature;
  curvature.factor(at, rows);
  curvature.solve_in_place(v);
  return v;
}

// Maximises over the parameters that are not held, from a possible point.
Stop climb(Dual& dual, Point& point, const std::vector<int>& held) {
  if (std::ssize(held) == point.x.size()) return Stop::maximum;
  Surface surface(dual, point);
  optimize::Held objective(surface, held);
  optimize::Search search;
  search.x = point.x;
  objective.evaluate(search.x, Order::hessian, search.at);
  Stop stop = optimize::Newton().run(objective, search, {});
  if (Point reached = surface.visit(search.x); reached.is_possible()) point = std::move(reached);

  // With a large offset, the maximum lies between two doubles.
  const Vector step = solve_free(point, held, point.at.gradient, dual.rows());
  const double rest = point.at.gradient.dot(step) / 2;
  if (stop == Stop::maximum) point.at.value += rest;
  if (stop != Stop::maximum && rest < 1e-7 * (1 - point.at.value)) stop = Stop::flat;
  return stop;
}

// Whether an equation that only held parameters enter has one sign, so that no others can help.
bool is_hopeless(Dual& dual, const Vector& x, const std::vector<int>& held) {
  const Equations& equations = dual.equations();
  const Moments moments = dual.moments(x);
  for (int j = 0; j < equations.count; ++j) {
    bool is_fixed = true;
    for (int k = 0; k < equations.size; ++k)
      is_fixed &= !equations.involves(j, k) || std::ranges::count(held, k) > 0;
    if (is_fixed && moments.mean[j] != 0 && (moments.least[j] >= 0 || moments.greatest[j] <= 0)) return true;
  }
  return false;
}

// Follows the profile until the held parameters are those of `target`, or its value is below `floor`. The
// likelihood is zero away from the ridge, so the others move along its tangent, in steps as long as work.
Point follow(Dual& dual, Point point, const Vector& target, const std::vector<int>& held, double floor) {
  if (std::ssize(held) == target.size()) return dual.solve(target, point);
  const Vector origin = point.x;
  bool has_checked = false;
  double done = 0, length = 1;
  for (int steps = 0; steps < kMaxSteps; ++steps) {
    const double share = std::min(1.0, done + length);
    Vector x = point.x;
    for (int k : held) x[k] = share == 1 ? target[k] : origin[k] + share * (target[k] - origin[k]);
    x += solve_free(point, held, point.at.hessian * (x - point.x), dual.rows());
    Point next = dual.solve(x, point);
    if (!next.is_possible()) {
      if (!std::exchange(has_checked, true) && is_hopeless(dual, x, held)) return next;
      if (length < kLeastAdvance * done) return next;
    } else if (const Stop stop = climb(dual, next, held); stop == Stop::maximum || stop == Stop::flat) {
      if (share == 1 || next.at.value < floor) return next;
      point = std::move(next), done = share, length *= 2;
      continue;
    } else if (length < kLeastAdvance * done) {
      break;
    }
    length = std::min(length, 1 - done) / 4;
  }
  throw Lost();
}

// Where a few rows carry the weight, the profile has a branch for each way of choosing them. This comes to
// the point again by way of nearer and further ones, and keeps the highest.
void try_other_branches(Dual& dual, Point& point, const Point& top, const std::vector<int>& held) {
  const bool is_far = top.at.value - point.at.value > kFarFall * dual.rows();
  if (std::ssize(held) == point.x.size() || !point.is_possible() || !is_far) return;
  for (double beyond : {-0.5, -0.2, 0.15, 0.3, 0.6}) {
    try {
      const Point out = follow(dual, top, point.x + beyond * (point.x - top.x), held, -INFINITY);
      if (!out.is_possible()) return;
      Point back = follow(dual, out, point.x, held, -INFINITY);
      if (back.at.value > point.at.value + 1e-6) point = std::move(back);
    } catch (const Lost&) {
      return;
    }
  }
}

}  // namespace

Likelihood::Verdict Likelihood::maximise(const Vector& start, bool one_by_one) {
  const int size = equations_.size;
  culprits_.clear();
  units_.setOnes(size);
  Dual natural(equations_, sample_, threads_, units_);
  Vector theta = start;
  match_moments(natural, theta, one_by_one);
  const Moments moments = natural.moments(theta);
  if (!moments.is_finite()) return Verdict::undefined;

  // Powers of two, which change no digit.
  for (int k = 0; k < size; ++k) {
    const double slope = moments.slopes.col(k).cwiseQuotient(moments.sizes()).cwiseAbs().maxCoeff();
    if (slope == 0) culprits_.push_back(k);
    if (std::isnormal(slope)) units_[k] = std::ldexp(1.0, -std::ilogb(slope));
  }
  if (!culprits_.empty()) return Verdict::unidentified;

  Dual dual(equations_, sample_, threads_, units_);
  best_ = dual.solve(theta.cwiseQuotient(units_), {});
  if (best_.redundant >= 0) return culprits_ = {best_.redundant}, Verdict::redundant;
  if (!best_.is_possible()) return Verdict::failed;
  if (const Stop stop = climb(dual, best_, {}); stop != Stop::maximum) {
    if (stop == Stop::flat) culprits_ = optimize::Curvature::undetermined(best_.at, dual.rows());
    return culprits_.empty() ? Verdict::failed : Verdict::unidentified;
  }
  optimize::Curvature curvature;
  curvature.factor(best_.at, dual.rows());
  const bool is_exact = equations_.count == size;
  if (!curvature.is_definite() || (is_exact && best_.at.value < -1e-3)) return Verdict::failed;
  if (is_exact) best_.at.value = 0, best_.multipliers.setZero();
  Matrix covariance;
  curvature.invert(covariance);
  errors_ = covariance.diagonal().cwiseSqrt();
  return Verdict::converged;
}

double Likelihood::profile(const std::vector<int>& held, const Vector& values, double* weights) const {
  Dual dual(equations_, sample_, threads_, units_);
  Vector target = best_.x;
  for (int k = 0; k < std::ssize(held); ++k) target[held[k]] = values[k] / units_[held[k]];
  if (!target.allFinite()) return -INFINITY;
  Point point = held.empty() ? best_ : follow(dual, best_, target, held, -INFINITY);
  try_other_branches(dual, point, best_, held);
  if (weights && point.at.value > -INFINITY) dual.weights(point, weights);
  const double ratio = point.at.value - best_.at.value;
  if (ratio > 1e-3)
    throw std::runtime_error("the likelihood is higher here than at the estimate; pass start=");
  return std::min(ratio, 0.0);
}

// Newton's method on the root of the fall, which is nearly linear, within a bracket.
double Likelihood::bound(int parameter, double drop, double side) const {
  Dual dual(equations_, sample_, threads_, units_);
  const std::vector<int> held{parameter};
  const double centre = best_.x[parameter], error = errors_[parameter], goal = std::sqrt(2 * drop);
  const auto at = [&](double distance) { return centre + side * distance; };
  Point near = best_;
  double inside = 0, outside = INFINITY, distance = goal * error;
  for (int steps = 0; steps < kMaxSteps && at(distance) != at(inside) && at(distance) != at(outside);
       ++steps) {
    if (inside > kFarthest * error) return side * INFINITY;
    Vector target = near.x;
    target[parameter] = at(distance);
    const double floor = std::min(near.at.value, best_.at.value - 4 * drop);
    Point point = follow(dual, near, target, held, floor);
    try_other_branches(dual, point, best_, held);
    double next = NAN;
    if (point.is_possible()) {
      distance = side * (point.x[parameter] - centre);
      const double root = std::sqrt(std::max(0.0, 2 * (best_.at.value - point.at.value)));
      (root < goal ? inside : outside) = distance;
      next = distance + (root - goal) * root / (side * point.at.gradient[parameter]);
      if (std::abs(next - distance) < 1e-7 * std::min(error, distance) && std::abs(root - goal) < 1e-6) {
        return at(next) * units_[parameter];
      }
      near = std::move(point);
    } else {
      outside = distance;
    }
    const bool is_open = outside == INFINITY;
    if (!(next > inside && next < (is_open ? 4 * inside : outside)))
      next = is_open ? 4 * inside : (inside + outside) / 2;
    distance = next;
  }
  return at(distance) * units_[parameter];
}

}  // namespace wilks::empirical
