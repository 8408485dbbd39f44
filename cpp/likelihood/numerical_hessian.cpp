#include "likelihood/numerical_hessian.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <sstream>
#include <stdexcept>

namespace wilks::likelihood {
namespace {

using optimize::Matrix;
using optimize::Vector;
using Spectrum = Eigen::SelfAdjointEigenSolver<Matrix>;

// In multiples of its error: curvature that is lost, and curvature that is accurate enough.
constexpr double kLost = 10, kAccurate = 1e6;

// A weak direction is stretched at most so much, which resolves whatever curvature a verdict accepts.
constexpr double kLongestStretch = 1e5;

// A gradient this close moves an estimate by no more than this share of its standard error.
constexpr double kGradientTolerance = 1e-4;

// Derivatives by the steps of a basis of lines.
class Frame {
 public:
  Frame(const BlackBox& box, Differences& differences, std::vector<Line> lines, const Vector& gradient)
      : box_(box), differences_(differences), lines_(std::move(lines)), gradient_(gradient) {
    measure();
  }

  // An inverse magnifies the errors of correlated axes. Those of the eigenvectors stay as they are.
  void turn_if_weak() {
    std::vector<int> free;
    for (int k = 0; k < size(); ++k) {
      if (lines_[k].central && bends_(k, k) != 0) free.push_back(k);
    }
    if (free.size() < 2 || !bends_.allFinite()) return;
    const Spectrum spectrum(in_errors()(free, free));
    if (spectrum.eigenvalues().cwiseAbs().minCoeff() >= kAccurate) return;
    const Vector shares = deviations_(free).minCoeff() * deviations_(free).cwiseInverse();
    const Matrix turned =
        steps_(Eigen::placeholders::all, free) * shares.asDiagonal() * spectrum.eigenvectors();
    for (int k = 0; k < turned.cols(); ++k)
      lines_[free[k]] = differences_.adapt(turned.col(k), kLongestStretch);
    is_turned_ = true;
    measure();
  }

  // A ridge may also run among lines that could not be turned.
  void drop_lost_curvature() {
    if (!bends_.allFinite()) return;
    const Spectrum spectrum(in_errors());
    for (int k = 0; k < size(); ++k) {
      const double curvature = spectrum.eigenvalues()[k];
      const Vector direction = deviations_.cwiseProduct(spectrum.eigenvectors().col(k));
      if (std::abs(curvature) < kLost) bends_ -= curvature * direction * direction.transpose();
    }
    for (int k = 0; k < size(); ++k) {
      if (std::abs(bends_(k, k)) < 1e-9 * deviations_[k] * deviations_[k]) bends_(k, k) = 0;
    }
  }

  void write(optimize::Evaluation& at) const {
    if (is_turned_) {
      const Vector units = steps_.cwiseAbs().rowwise().maxCoeff().cwiseInverse();
      const Matrix inverse = Matrix(units.asDiagonal() * steps_).inverse() * units.asDiagonal();
      at.hessian = inverse.transpose() * bends_ * inverse;
      if (!box_.has_gradient()) at.gradient = inverse.transpose() * slopes_;
      return;
    }
    const Vector inverse = steps_.diagonal().cwiseInverse();
    at.hessian = inverse.asDiagonal() * bends_ * inverse.asDiagonal();
    if (!box_.has_gradient()) at.gradient = inverse.cwiseProduct(slopes_);
  }

 private:
  int size() const { return static_cast<int>(lines_.size()); }

  Matrix in_errors() const { return bends_.cwiseQuotient(deviations_ * deviations_.transpose()); }

  void measure() {
    steps_.resize(size(), size()), bends_.resize(size(), size());
    slopes_.resize(size()), deviations_.resize(size());
    for (int k = 0; k < size(); ++k) {
      const Line& line = lines_[k];
      steps_.col(k) = line.step;
      deviations_[k] = std::sqrt(line.error());
      slopes_[k] =
          std::abs(line.slope) < line.noise && std::abs(line.bend) < kLost * line.error() ? 0 : line.slope;
    }
    if (!is_turned_) axis_steps_ = steps_.diagonal();
    box_.has_gradient() ? difference_gradients() : difference_values();
    bends_ = (in_errors().array().abs() < kLost).select(0, bends_);
  }

  // The bend half way between two lines gives their mixed derivative.
  void difference_values() {
    for (int i = 0; i < size(); ++i) {
      bends_(i, i) = lines_[i].bend;
      for (int j = 0; j < i; ++j) {
        const Vector middle = (lines_[i].step + lines_[j].step) / 2;
        Line between = differences_.sample(middle);
        double gain = 2;
        if (std::isnan(between.bend)) between = differences_.sample(middle / 2), gain = 8;
        const double mixed = gain * between.bend - (lines_[i].bend + lines_[j].bend) / 2;
        // Beside a bound, that line has only one side, and a larger error than the two that it joins.
        const bool is_lost = !between.central && std::abs(mixed) < kLost * gain * between.error();
        bends_(i, j) = bends_(j, i) = is_lost ? 0 : mixed;
      }
    }
  }

  void difference_gradients() {
    for (int k = 0; k < size(); ++k) {
      const Line& line = lines_[k];
      bends_.col(k) = steps_.transpose() * differences_.derivative(line, gradient_, &Fence::gradient);
      const double slope = gradient_.dot(line.step);
      if (!line.has_slope(slope, kGradientTolerance)) contradict(line, "slope", 1, slope, line.slope);
      if (!line.has_bend(bends_(k, k), kGradientTolerance))
        contradict(line, "curvature", 2, bends_(k, k), line.bend);
    }
    bends_ = (bends_ + bends_.transpose()).eval() / 2;
  }

  [[noreturn]] void contradict(const Line& line, const char* what, int order, double given,
                               double found) const {
    int i = 0;
    line.step.cwiseQuotient(axis_steps_).cwiseAbs().maxCoeff(&i);
    const double unit = std::pow(line.step[i], order);
    std::ostringstream message;
    message << "gradient is not the gradient of f: at " << box_.label(i) << " = " << differences_.x()[i]
            << " it gives the " << what << " " << given / unit << (is_turned_ ? " mostly along " : " along ")
            << box_.label(i) << ", but the values of f give " << found / unit
            << ". Correct it, or leave it out to have it computed";
    throw std::invalid_argument(message.str());
  }

  const BlackBox& box_;
  Differences& differences_;
  std::vector<Line> lines_;
  const Vector& gradient_;
  bool is_turned_ = false;
  Matrix steps_, bends_;
  Vector slopes_, axis_steps_;
  Vector deviations_;  // the product of two is the error of a bend
};

}  // namespace

void numerical_hessian(const BlackBox& box, Differences& differences, std::vector<Line> lines,
                       optimize::Evaluation& at) {
  Frame frame(box, differences, std::move(lines), at.gradient);
  frame.turn_if_weak();
  frame.drop_lost_curvature();
  frame.write(at);
}

}  // namespace wilks::likelihood
