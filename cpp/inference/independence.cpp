#include "inference/independence.hpp"

#include "inference/span.hpp"

namespace wilks::inference {
namespace {

using optimize::Matrix;
using optimize::Vector;

constexpr int kMaxSteps = 200, kMaxHalvings = 40;
constexpr int kMostSlowSteps = 12;  // Newton's method only halves the distance to a double root

class Sieve {
 public:
  Sieve(const estimate::Derived& function, Vector point, const Vector& scales)
      : function_(function), scales_(scales) {
    out.point = std::move(point);
    values_ = function_.values_at(out.point, jacobian_);
  }

  Independence::Flaw take(int j) {
    if (!std::isfinite(values_[j]) || !jacobian_.row(j).allFinite()) return Independence::unmet;
    const Vector* direction = span_.add(gradient(j));
    if (!direction)
      return std::abs(values_[j]) <= 1e-9 * size_of_terms(j) ? Independence::none
                                                             : Independence::contradicted;
    out.kept.push_back(j);
    const Vector step = -values_[j] / gradient(j).dot(*direction) * *direction;
    if (!function_.is_linear()) return project(step);
    out.point += step.cwiseProduct(scales_);
    values_ += jacobian_ * step.cwiseProduct(scales_);
    return Independence::none;
  }

  Independence out;

 private:
  Vector gradient(int j) const { return jacobian_.row(j).transpose().cwiseProduct(scales_); }
  double size_of_terms(int j) const {
    return jacobian_.row(j).cwiseAbs().dot(1e-3 * out.point.cwiseAbs() + scales_);
  }

  bool is_met() const {
    return std::ranges::all_of(out.kept,
                               [&](int j) { return std::abs(values_[j]) <= 1e-12 * size_of_terms(j); });
  }

  // The shortest step that would meet the kept equalities if they were linear.
  Vector newton_step() {
    span_ = {};
    Vector step = Vector::Zero(scales_.size());
    for (int j : out.kept) {
      const Vector slopes = gradient(j);
      if (const Vector* direction = span_.add(slopes))
        step -= (values_[j] + slopes.dot(step)) / slopes.dot(*direction) * *direction;
    }
    return step;
  }

  // Shortens the step until it brings the kept equalities nearer to zero, and returns the length taken.
  double advance(Vector step) {
    const Vector from = out.point;
    const Vector units = Vector::NullaryExpr(
        std::ssize(out.kept), [&](Eigen::Index k) { return gradient(out.kept[k]).stableNorm(); });
    const auto distance = [&] { return values_(out.kept).cwiseQuotient(units).norm(); };
    const double before = distance();
    for (int halving = 0; halving < kMaxHalvings; ++halving, step /= 2) {
      out.point = from + step.cwiseProduct(scales_);
      values_ = function_.values_at(out.point, jacobian_);
      if (distance() < before) return step.norm();
    }
    return NAN;
  }

  Independence::Flaw project(Vector step) {
    double last = NAN;
    for (int steps = 0, slow = 0; steps < kMaxSteps; ++steps) {
      if (is_met()) return slow < kMostSlowSteps ? Independence::none : Independence::touching;
      const Matrix before = jacobian_(out.kept, Eigen::indexing::all);
      const double length = advance(step);
      if (std::isnan(length)) return slow < kMostSlowSteps ? Independence::unmet : Independence::touching;
      slow = length > 0.4 * last && length < 0.9 * last ? slow + 1 : 0;
      last = length;
      if (!is_met() || before != jacobian_(out.kept, Eigen::indexing::all)) step = newton_step();
    }
    return Independence::unmet;
  }

  const estimate::Derived& function_;
  const Vector& scales_;
  Vector values_;
  Matrix jacobian_;
  Span span_;
};

}  // namespace

Independence find_independent(const estimate::Constraints& constraints, Vector point, const Vector& scales) {
  Sieve sieve(constraints.function, std::move(point), scales);
  for (int j = 0; j < constraints.size() && !sieve.out.flaw; ++j) {
    if (!constraints.is_inequality[j] && (sieve.out.flaw = sieve.take(j))) sieve.out.culprit = j;
  }
  return sieve.out;
}

}  // namespace wilks::inference
