// Derivatives of a black box along lines through one point, with steps that suit its scale and its noise.
#pragma once

#include <algorithm>

#include "likelihood/fence.hpp"

namespace wilks::likelihood {

// Five points, a step apart. The derivatives are by the step, so all are in the units of the value.
struct Line {
  optimize::Vector step;
  bool central = true;  // otherwise all the points lie ahead
  double slope = NAN, bend = NAN, third = NAN, fourth = NAN;
  double noise = 0;  // of the bend

  // The step as a share of the length over which the bend changes.
  double coarseness() const;
  double truncation() const;
  double error() const { return noise + truncation(); }  // of the bend

  // From the centre to a multiple of the step, on the quartic through the points.
  double rise(double multiple) const;

  // Whether derivatives from elsewhere match, to a relative tolerance or as far as the line can tell.
  bool has_slope(double other, double tolerance) const;
  bool has_bend(double other, double tolerance) const;
};

class Differences {
 public:
  using Vector = optimize::Vector;

  explicit Differences(BlackBox& box);

  // Evaluates at x, which becomes the centre of all lines. False if it was so already.
  bool move_to(const Vector& x);
  const Vector& x() const { return x_; }
  double value() const { return value_; }
  Fence& fence() { return fence_; }

  // The error of a value: its rounding times a factor that has been measured.
  double noise() const { return noise_factor_ * rounding(); }
  bool is_only_rounded() const { return noise_factor_ <= 4; }
  bool is_noisy() const { return noise_factor_ > 100; }

  // Measures that factor along a step over which a smooth function is nearly a parabola.
  void measure_noise(const Vector& step);

  // Takes it from the scatter of values that are at hand, unless that is more than rounding explains.
  bool take_as_rounding(double scatter);

  // No step needs to be longer.
  double reach() const { return std::max(1.0, x_.cwiseAbs().maxCoeff()); }

  // The nearest step whose quarters lead from the centre to points that doubles hold exactly.
  double representable(int i, double step) const;
  Vector representable(Vector step) const;

  // With exactly this step, or its opposite if only that side has room. NaN if neither has.
  Line sample(const Vector& step);

  // With the multiple of the step, `longest` at most, that gives the most accurate bend.
  Line adapt(const Vector& step, double longest);

  // Of a vector function, whose value at the centre is given, on the points of a line.
  Vector derivative(const Line& line, const Vector& centre, void (Fence::*function)(const Vector&, Vector&));

  // Whether the slope jumps somewhere within a step of the centre.
  bool has_kink(const Vector& step);

 private:
  struct Scatter {
    double size = NAN;
    bool keeps_sign = false;
  };

  double rounding() const { return 2.2e-16 * (std::abs(value_) + observations_); }
  double rise(const Vector& step, double multiple);
  bool try_stencil(Line& line);
  Scatter scatter(const Vector& step);
  double noise_along(const Vector& step);
  double growth(const Line& line) const;

  Fence fence_;
  double observations_;
  Vector x_, point_;
  double value_ = NAN, noise_factor_ = 1;
};

// Weights without pattern, for a direction in which errors of several coordinates do not cancel.
inline double irregular_weight(int i) { return (i % 3 == 1 ? -1 : 1) * (0.5 + std::fmod(0.618034 * i, 0.5)); }

}  // namespace wilks::likelihood
