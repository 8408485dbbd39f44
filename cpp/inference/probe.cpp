#include "inference/probe.hpp"

namespace wilks::inference {

using optimize::Order;

namespace {

constexpr double kShortest = 1e-6, kFurthest = 200;

// A move leaves the surface of an equality, so that only a very short one says something about that surface.
constexpr double kLongestUnderEquality = 1e-2;

constexpr int kBisections = 40;
constexpr double kPole = 1e3;  // by how much they must magnify a quantity

}  // namespace

Probe::Probe(Sheet& sheet, estimate::DerivedEvaluator& function, const Vector& parameters, int direction)
    : sheet_(sheet), function_(function), direction_(direction) {
  sheet.likelihood->anchor_at(parameters, true, centre_);
  sheet.likelihood->evaluate(centre_, Order::hessian, at_);
  sheet.deviations(centre_, at_, deviations_);
  if (sheet.has_equalities()) longest_ = kLongestUnderEquality;
}

double Probe::quantity_after(int move, double length) {
  x_ = centre_, x_[move / 2] += (move % 2 ? length : -length) * deviations_[move / 2];
  function_.move_to(x_, Order::value);
  return function_.values()[0];
}

double Probe::spread() {
  function_.move_to(x_, Order::gradient);
  return spread_of(function_, deviations_);
}

bool Probe::is_above(double cut) {
  sheet_.likelihood->evaluate(x_, Order::value, at_);
  return at_.value > cut && at_.value < INFINITY;
}

const Vector& Probe::parameters() {
  sheet_.likelihood->parameters(x_, parameters_);
  return parameters_;
}

bool Probe::find_slope(double value) {
  for (double length = 0.5; length < kFurthest && function_.derived().varies(0); length *= 2) {
    for (int move = 0; move < moves(); ++move) {
      const double found = quantity_after(move, length);
      const bool is_beyond = std::isfinite(found) && direction_ * (found - value) > 0;
      if (is_beyond && is_above(-INFINITY) && spread() > kLeastSpread) return true;
    }
  }
  return false;
}

std::optional<double> Probe::find_level(double value, double cut) {
  for (double length = kShortest; length < longest_; length *= 3) {
    for (int move = 0; move < moves(); ++move) {
      const double found = quantity_after(move, length);
      if (!(direction_ * found >= direction_ * value) || (std::isfinite(found) && spread() != 0)) continue;
      if (sheet_.allows(x_) && is_above(cut)) return found;
    }
  }
  return {};
}

bool Probe::find_pole(double origin, double cut) {
  const auto excess = [&](int move, double length) {
    return direction_ * (quantity_after(move, length) - origin);
  };
  const double distance = excess(0, 0);
  function_.move_to(x_, Order::gradient);
  const Vector slopes = direction_ * function_.jacobian().row(0).transpose().cwiseProduct(deviations_);
  Eigen::Index i;
  const double steepest = slopes.cwiseAbs().maxCoeff(&i);
  const int move = 2 * static_cast<int>(i) + (slopes[i] > 0);
  // A pole of order k is k times this quotient away.
  double near = 0, far = 4 * distance / steepest;
  if (!(far > 0 && far < longest_ && excess(move, far) < 0)) return false;
  if (!sheet_.allows(x_) || !is_above(cut)) return false;
  for (int round = 0; round < kBisections; ++round) {
    const double middle = (near + far) / 2;
    (excess(move, middle) < 0 ? far : near) = middle;
  }
  return excess(move, far) < -kPole * distance;
}

}  // namespace wilks::inference
