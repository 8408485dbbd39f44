#include "likelihood/black_box_likelihood.hpp"

#include <stdexcept>
#include <utility>

#include "likelihood/cluster_sums.hpp"
#include "likelihood/numerical_hessian.hpp"
#include "optimize/curvature.hpp"

namespace wilks::likelihood {
namespace {

// The bend, in units of the noise, at which a difference of two points is most accurate.
constexpr double kFineBend = 1e6;

constexpr int kMostNewPairs = 4;

// The relative error that the quick Hessian may leave in a variance.
constexpr double kQuickTolerance = 1e-6;

// A momentum that only a pole gives, and a growth of a parameter beyond which its curvature underflows.
constexpr double kPole = 1e20, kFarthest = 1e100;

}  // namespace

BlackBoxLikelihood::BlackBoxLikelihood(BlackBox& box) : box_(box), differences_(box) {
  coordinates_.resize(box.start.size());
  for (int i = 0; i < size(); ++i) {
    coordinates_[i].least = box.lower[i], coordinates_[i].most = box.upper[i];
    coordinates_[i].anchor_at(box.start[i], false);
    const double guess =
        std::min(box.start[i] == 0 ? 1 : std::abs(box.start[i]), box.upper[i] - box.lower[i]);
    scales_.push_back({.step = 1e-3 * guess, .fine_step = 1e-5 * guess, .line = {}, .pair = {}});
  }
}

// Whether the value is finite there.
bool BlackBoxLikelihood::move_to(const Vector& x) {
  parameters(x, point_);
  if (differences_.move_to(point_)) {
    done_ = {};
    for (Scale& scale : scales_) scale.line.reset(), scale.pair.reset();
  }
  return std::isfinite(centre_.value = differences_.value());
}

const Line& BlackBoxLikelihood::line(int i) {
  Scale& scale = scales_[i];
  if (scale.line) return *scale.line;
  const Line& line = scale.line.emplace(
      differences_.adapt(scale.step * Vector::Unit(size(), i), differences_.reach() / scale.step));
  if (std::isnan(line.slope)) return line;

  const double noise = differences_.noise(), bend = std::abs(line.bend);
  const double share = std::clamp(std::cbrt(3 * noise / (bend * line.coarseness())), 1. / 32, 1.0);
  const bool is_curved = bend > 100 * line.error();
  scale.step = std::abs(line.step[i]);
  if (is_curved) scale.fine_step = share * scale.step;
  scale.fine_bend = is_curved ? share * share * bend / noise : 0;
  // A search cannot come closer than the error of its slopes lets it: their noise, and their truncation.
  const double slope_error =
      box_.has_gradient() ? 0 : noise / share + std::abs(line.third) * share * share / 6;
  const double blur = differences_.is_noisy() ? std::sqrt(noise / bend) : 3 * slope_error / bend;
  scale.resolution = is_curved ? blur * scale.step : 0;
  return line;
}

const BlackBoxLikelihood::Pair& BlackBoxLikelihood::pair(int i) {
  Scale& scale = scales_[i];
  if (scale.pair) return *scale.pair;
  const double step = differences_.representable(i, scale.fine_step);
  const auto rise = [&](double offset) {
    (point_ = differences_.x())[i] += offset;
    return differences_.fence().value(point_) - centre_.value;
  };
  return scale.pair.emplace(Pair{step, rise(step), rise(-step)});
}

// The points of a pair lie so far inside a line that only noise keeps them off its quartic. NaN if they do
// not, or if the pairs that are missing would cost more than a measurement.
double BlackBoxLikelihood::scatter_of_pairs() {
  if (std::ranges::count_if(scales_, [](const Scale& scale) { return !scale.pair; }) > kMostNewPairs)
    return NAN;
  double squares = 0;
  for (int i = 0; i < size(); ++i) {
    const Line& along = line(i);
    if (!along.central || scales_[i].fine_bend == 0) return NAN;
    const auto [step, ahead, behind] = pair(i);
    const double share = step / along.step[i];
    if (share > 0.25) return NAN;
    squares += std::pow(ahead - along.rise(share), 2) + std::pow(behind - along.rise(-share), 2);
  }
  return std::sqrt(squares / (4 * size()));  // a rise has the noise of two values
}

void BlackBoxLikelihood::measure_noise() {
  if (std::exchange(done_.noise, true)) return;
  if (differences_.is_only_rounded() && differences_.take_as_rounding(scatter_of_pairs())) return;
  const double before = differences_.noise();
  Vector step(size());
  for (int i = 0; i < size(); ++i) {
    step[i] = line(i).step[i] * (line(i).central ? irregular_weight(i) : 1) / std::sqrt(size());
  }
  differences_.measure_noise(step);
  if (const double change = differences_.noise() / before; change > 4 || change < 0.25) {
    for (Scale& scale : scales_) scale.line.reset();
  }
}

// By two points, as long as their bend shows that the step still suits.
double BlackBoxLikelihood::slope(int i) {
  const Scale& scale = scales_[i];
  if (scale.fine_bend > 0) {
    const auto [step, ahead, behind] = pair(i);
    const double change = std::abs(ahead + behind) / differences_.noise() / scale.fine_bend;
    if (change > 0.01 && change < 30) return (ahead - behind) / (2 * step);
  }
  const Line& along = line(i);
  return std::abs(along.slope) < along.noise ? 0 : along.slope / along.step[i];
}

void BlackBoxLikelihood::find_gradient() {
  if (std::exchange(done_.gradient, true)) return;
  if (box_.has_gradient()) return differences_.fence().gradient(differences_.x(), centre_.gradient);
  centre_.gradient.resize(size());
  for (int i = 0; i < size(); ++i) centre_.gradient[i] = slope(i);
}

// Finds a fine step from the change of the user's gradient over it.
bool BlackBoxLikelihood::difference_forward(int i) {
  double& length = scales_[i].fine_step;
  for (int trial = 0; trial < 4; ++trial) {
    const double step = steps_ahead_[i] = differences_.representable(i, length);
    (point_ = differences_.x())[i] += step;
    differences_.fence().gradient(point_, gradient_);
    ahead_.col(i) = gradient_;
    const double bend = std::abs(gradient_[i] - centre_.gradient[i]) * step;
    const double growth = std::sqrt(kFineBend * differences_.noise() / bend);
    if (!std::isnormal(growth)) return false;
    length = std::min(step * std::min(growth, 1e3), 1e-2 * differences_.reach());
    if (growth > 0.1 && growth < 30) return true;
  }
  return false;
}

void BlackBoxLikelihood::difference_forward() {
  if (std::exchange(done_.forward, true)) return;
  find_gradient();
  ahead_.resize(size(), size()), steps_ahead_.resize(size());
  for (int i = 0; i < size(); ++i) {
    if (!difference_forward(i)) steps_ahead_[i] = NAN;
  }
}

// Central differences of the user's gradient, if they are smooth, symmetric, well conditioned, and confirmed
// by the values along one line.
bool BlackBoxLikelihood::try_quick_hessian() {
  difference_forward();
  if (!steps_ahead_.allFinite()) return false;
  Matrix& hessian = centre_.hessian;
  hessian.resize(size(), size());
  double error = 1e-11;
  for (int i = 0; i < size(); ++i) {
    (point_ = differences_.x())[i] -= steps_ahead_[i];
    differences_.fence().gradient(point_, gradient_);
    if (!gradient_.allFinite()) return false;
    hessian.col(i) = (ahead_.col(i) - gradient_) / (2 * steps_ahead_[i]);
    const double skew =
        (ahead_(i, i) + gradient_[i] - 2 * centre_.gradient[i]) / (ahead_(i, i) - gradient_[i]);
    error = std::max(error, skew * skew);
  }
  const Vector root = hessian.diagonal().cwiseAbs().cwiseSqrt();
  error += (hessian - hessian.transpose()).cwiseQuotient(root * root.transpose()).cwiseAbs().maxCoeff();
  hessian = (hessian + hessian.transpose()).eval() / 2;
  if (!hessian.allFinite() || !(error < kQuickTolerance)) return false;
  optimize::Curvature curvature;
  curvature.factor(centre_, observations());
  if (!(error < kQuickTolerance * curvature.weakest())) return false;

  for (int i = 0; i < size(); ++i) point_[i] = 20 * irregular_weight(i) * scales_[i].fine_step;
  const Line check = differences_.sample(differences_.representable(point_));
  return check.error() < kQuickTolerance * std::abs(check.bend) &&
         check.has_slope(centre_.gradient.dot(check.step), kQuickTolerance) &&
         check.has_bend(check.step.dot(hessian * check.step), kQuickTolerance);
}

void BlackBoxLikelihood::find_hessian() {
  if (std::exchange(done_.hessian, true)) return;
  if (box_.has_gradient() && try_quick_hessian()) return;
  measure_noise();
  std::vector<Line> lines;
  for (int i = 0; i < size(); ++i) lines.push_back(line(i));
  numerical_hessian(box_, differences_, std::move(lines), centre_);
  done_.gradient = true;
}

void BlackBoxLikelihood::evaluate(const Vector& x, Order order, Evaluation& at) {
  if (!move_to(x)) {
    centre_.gradient.setConstant(size(), NAN);
    if (order == Order::hessian) centre_.hessian.setConstant(size(), size(), NAN);
  } else if (order == Order::hessian) {
    find_hessian();
  } else if (order == Order::gradient) {
    find_gradient();
  }
  at.value = centre_.value;
  if (order >= Order::gradient) at.gradient = centre_.gradient;
  if (order == Order::hessian) at.hessian = centre_.hessian;
}

void BlackBoxLikelihood::stiffness(const Vector& x, Vector& out) {
  out.setConstant(size(), NAN);
  if (!move_to(x)) return;
  box_.has_gradient() ? difference_forward() : measure_noise();
  for (int i = 0; i < size(); ++i) {
    if (box_.has_gradient() && !std::isnan(steps_ahead_[i])) {
      out[i] = std::abs(ahead_(i, i) - centre_.gradient[i]) / steps_ahead_[i];
    } else {
      const Line& along = line(i);
      out[i] = std::abs(along.bend) > 10 * along.error()
                   ? std::abs(along.bend) / along.step[i] / along.step[i]
                   : 0;
    }
  }
}

Matrix BlackBoxLikelihood::scores(const Vector& x) {
  if (box_.term_count() == 0) {
    throw std::invalid_argument(
        "scores need a term for each observation, but f returns one number: return the terms without summing "
        "them");
  }
  Matrix scores = Matrix::Constant(box_.term_count(), size(), NAN);
  if (!move_to(x)) return scores;
  Vector terms;
  differences_.fence().terms(differences_.x(), terms);
  for (int i = 0; i < size(); ++i) {
    scores.col(i) = differences_.derivative(line(i), terms, &Fence::terms) / line(i).step[i];
  }
  return scores;
}

void BlackBoxLikelihood::information(const Vector& x, optimize::Information kind, Matrix& out) {
  if (kind == optimize::Information::expected) {
    throw std::invalid_argument(
        "the expected information is an integral over a model, which a function does not give: method='bhhh' "
        "estimates it from a term for each observation");
  }
  const Matrix rows = scores(x);
  out = rows.transpose() * rows;
}

void BlackBoxLikelihood::add_scores(const Vector& x, ClusterSums& sums) {
  const Matrix rows = scores(x);
  sums.expect_rows(rows.rows());
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    if (double* const to = sums.admit(row, 1)) Eigen::Map<Vector>(to, size()) += rows.row(row);
  }
}

double BlackBoxLikelihood::resolution(const Vector& x, int i) const {
  return Likelihood::resolution(x, i) + scales_[i].resolution;
}

Eigen::ArrayXd BlackBoxLikelihood::momentum(const Vector& x) {
  if (!move_to(x)) return Eigen::ArrayXd::Zero(size());
  find_gradient();
  return centre_.gradient.array() * (x - box_.start).array() / (std::abs(centre_.value) + observations());
}

bool BlackBoxLikelihood::is_degenerate(const Vector& x) {
  const Eigen::ArrayXd rising = momentum(x);
  return (rising > kPole || (rising > 0 && x.array().abs() > kFarthest * (1 + box_.start.array().abs())))
      .any();
}

bool BlackBoxLikelihood::rises_beyond(const Vector& x) {
  if (!move_to(x)) return false;
  double least = centre_.value + 10 * differences_.noise();
  for (double stretch : {2, 8, 64, 1024}) {
    const double value = differences_.fence().value(box_.start + stretch * (x - box_.start));
    if (!(value >= least)) return false;
    least = value - 10 * differences_.noise();
  }
  return true;
}

bool BlackBoxLikelihood::has_kink(const Vector& x, int i) {
  const double span = std::max(std::abs(x[i] - box_.start[i]), 1e-3 * std::abs(x[i]));
  return move_to(x) && differences_.has_kink(1e-2 * (span > 0 ? span : 1) * Vector::Unit(size(), i));
}

}  // namespace wilks::likelihood
