#include "likelihood/differences.hpp"

#include <array>
#include <span>
#include <vector>

namespace wilks::likelihood {
namespace {

// A bend this far above the noise is accurate enough, and a longer step only risks truncation.
constexpr double kAmpleBend = 1e9;
// Differences below this multiple of their noise show nothing.
constexpr double kVisible = 10;
constexpr int kMaxTrials = 40;

// Weights on the rises from the centre to four points, for the first four derivatives.
struct Stencil {
  std::array<double, 4> offsets;
  std::array<std::array<double, 4>, 4> weights;
  double noise_gain;  // of the second
};

constexpr Stencil kCentral{{-2, 2, -1, 1},
                           {{{1. / 12, -1. / 12, -2. / 3, 2. / 3},
                             {-1. / 12, -1. / 12, 4. / 3, 4. / 3},
                             {-0.5, 0.5, 1, -1},
                             {1, 1, -4, -4}}},
                           3};
constexpr Stencil kForward{
    {4, 3, 2, 1},
    {{{-0.25, 4. / 3, -3, 4}, {11. / 12, -14. / 3, 9.5, -26. / 3}, {-1.5, 7, -12, 9}, {1, -4, 6, -4}}},
    14};

const Stencil& stencil_of(const Line& line) { return line.central ? kCentral : kForward; }

bool is_straight(const Line& line) {
  return std::max({std::abs(line.bend), std::abs(line.third), std::abs(line.fourth)}) < kVisible * line.noise;
}

// Far more than the error of a slope or a bend, even where the function is only piecewise smooth.
double doubt(const Line& line) {
  const double third = std::abs(line.third) * std::min(1.0, 10 * line.coarseness());
  return 30 * line.noise + 3 * std::abs(line.fourth) + third;
}

}  // namespace

double Line::coarseness() const {
  return bend == 0 ? INFINITY : std::max(std::abs(third / bend), std::sqrt(std::abs(fourth / bend)));
}

double Line::truncation() const {
  const double share = coarseness(), most = std::abs(third) + std::abs(fourth);
  return share > 1e3 ? most
                     : std::min(most, std::abs(bend) * share * share * share * (central ? share / 10 : 1));
}

double Line::rise(double multiple) const {
  return multiple * (slope + multiple / 2 * (bend + multiple / 3 * (third + multiple / 4 * fourth)));
}

bool Line::has_slope(double other, double tolerance) const {
  return !(std::abs(other - slope) >
           tolerance * (std::abs(slope) + std::sqrt(std::abs(bend))) + doubt(*this));
}

bool Line::has_bend(double other, double tolerance) const {
  return !(std::abs(other - bend) > tolerance * std::abs(bend) + doubt(*this));
}

Differences::Differences(BlackBox& box)
    : fence_(box), observations_(std::max(1.0, static_cast<double>(box.term_count()))) {}

bool Differences::move_to(const Vector& x) {
  if (x_.size() > 0 && x == x_) return false;
  value_ = fence_.value(x);
  x_ = x;
  return true;
}

double Differences::representable(int i, double step) const {
  if (step == 0) return 0;
  const double quantum =
      std::ldexp(4.0, std::max(std::ilogb(std::abs(x_[i]) + 4 * std::abs(step)) - 52, -1074));
  return std::copysign(std::max(1.0, std::round(std::abs(step) / quantum)) * quantum, step);
}

Differences::Vector Differences::representable(Vector step) const {
  for (int i = 0; i < step.size(); ++i) step[i] = representable(i, step[i]);
  return step;
}

double Differences::rise(const Vector& step, double multiple) {
  point_ = x_ + multiple * step;
  return fence_.value(point_) - value_;
}

bool Differences::try_stencil(Line& line) {
  const Stencil& stencil = stencil_of(line);
  for (int k = 0; k < 2; ++k) {
    if (!fence_.contains(point_ = x_ + stencil.offsets[k] * line.step)) return false;
  }
  std::array<double, 4> sums{};
  for (int k = 0; k < 4; ++k) {
    const double change = rise(line.step, stencil.offsets[k]);
    if (!std::isfinite(change)) return false;
    for (int order = 0; order < 4; ++order) sums[order] += stencil.weights[order][k] * change;
  }
  line.slope = sums[0], line.bend = sums[1], line.third = sums[2], line.fourth = sums[3];
  line.noise = stencil.noise_gain * noise();
  return true;
}

Line Differences::sample(const Vector& step) {
  Line line{step};
  if (try_stencil(line)) return line;
  line.central = false;
  if (try_stencil(line)) return line;
  line.step = -step;
  try_stencil(line);
  return line;
}

// The factor on the step that balances noise against truncation.
double Differences::growth(const Line& line) const {
  if (std::isnan(line.slope)) return 0.03;
  if (is_straight(line))
    return std::clamp(1e-2 * (std::abs(value_) + observations_) / std::abs(line.slope), 1.0, 300.0);
  const double ample = std::sqrt(kAmpleBend * noise() / std::abs(line.bend));
  const double balanced = std::pow(3 * line.noise / line.truncation(), line.central ? 1. / 6 : 1. / 5);
  return std::clamp(std::min(ample, balanced), 1e-6, 300.0);
}

Line Differences::adapt(const Vector& step, double longest) {
  Line line, shorter;
  double length = std::min(1.0, longest), too_short = 0, too_long = INFINITY;
  for (int trial = 0; trial < kMaxTrials; ++trial) {
    const Vector next = representable(length * step);
    if (trial > 0 && next.cwiseAbs() == line.step.cwiseAbs()) break;
    line = sample(next);
    // Noise looks like a step that is too coarse, but a finer one would make it worse.
    if (!is_straight(line) && line.coarseness() > 0.02 && growth(line) < 0.5) {
      if (const double found = noise_along(line.step); found > 4 * noise()) {
        noise_factor_ = found / rounding();
        line.noise = stencil_of(line).noise_gain * noise();
        too_short = 0, too_long = INFINITY;
      }
    }
    const double factor = growth(line);
    if (factor >= 0.3 && (factor <= 2 || length >= longest)) break;
    if (factor > 1) too_short = length, shorter = line;
    if (factor < 1) too_long = length;
    if (too_long < 4 * too_short) break;
    length = std::min(length * factor, longest);
    if (length <= 2 * too_short || 2 * length >= too_long)
      length = std::sqrt(too_short) * std::sqrt(too_long);
    if (!(length > 0 && length <= longest)) break;
  }
  return std::isnan(line.slope) && too_short > 0 ? shorter : line;
}

// The deviation of values from a smooth curve, by sixth differences. NaN if there is no room, or no change.
Differences::Scatter Differences::scatter(const Vector& step) {
  constexpr int kPoints = 10, kOrder = 6, kVarianceGain = 924;
  const Vector exact = representable(step);
  const double side = fence_.contains(point_ = x_ + kPoints * exact) ? 1 : -1;
  Eigen::Array<double, kPoints, 1> values;
  for (int k = kPoints; k-- > 0;) {
    if (!std::isfinite(values[k] = rise(exact, side * (k + 1)))) return {};
  }
  if ((values == values[0]).all()) return {};
  for (int order = 1; order <= kOrder; ++order) {
    for (int k = 0; k < kPoints - order; ++k) values[k] = values[k + 1] - values[k];
  }
  const auto sixth = values.head<kPoints - kOrder>();
  return {std::sqrt(sixth.square().mean() / kVarianceGain), (sixth > 0).all() || (sixth < 0).all()};
}

// Scatter is noise if it stays when the spacing shrinks. That of a smooth function collapses. NaN if unknown.
double Differences::noise_along(const Vector& step) {
  const double wide = scatter(step / 2).size;
  if (!(wide > 4 * rounding())) return wide;
  // Scatter this large is the shape of a function under a step that is far too long.
  if (wide > 1e-2 + 1e-7 * std::abs(value_)) return NAN;
  const auto [narrow, keeps_sign] = scatter(step / 32);
  if (narrow <= 4 * rounding() && narrow < wide / 10) return narrow;
  // A logarithm beside its pole looks alike at any spacing, but its differences do not alternate as noise's
  // do.
  return narrow < wide / 10 || keeps_sign ? NAN : std::fmax(wide, narrow);
}

void Differences::measure_noise(const Vector& step) {
  if (const double found = noise_along(step); !std::isnan(found))
    noise_factor_ = std::max(1.0, found / rounding());
}

bool Differences::take_as_rounding(double scatter) {
  if (!(scatter <= 2 * rounding())) return false;
  noise_factor_ = std::max(1.0, scatter / rounding());
  return true;
}

Differences::Vector Differences::derivative(const Line& line, const Vector& centre,
                                            void (Fence::*function)(const Vector&, Vector&)) {
  const Stencil& stencil = stencil_of(line);
  Vector sum = Vector::Zero(centre.size()), values;
  for (int k = 0; k < 4; ++k) {
    (fence_.*function)(point_ = x_ + stencil.offsets[k] * line.step, values);
    sum += stencil.weights[0][k] * (values - centre);
  }
  return sum;
}

// Halves a stretch again and again, and keeps the half that bends most, until rounding hides the bend. Across
// a kink the second difference shrinks as the stretch does, and not as its square.
bool Differences::has_kink(const Vector& step) {
  constexpr int kMostHalvings = 26, kCompared = 7;
  std::array<double, 5> rises{rise(step, -1), NAN, 0, NAN, rise(step, 1)};
  const auto second = [&](int k) { return rises[k - 1] - 2 * rises[k] + rises[k + 1]; };
  std::vector<double> jumps;  // of the slope
  for (double middle = 0, length = 0.5; std::ssize(jumps) < kMostHalvings; length /= 2) {
    rises[1] = rise(step, middle - length), rises[3] = rise(step, middle + length);
    const int k = std::ranges::min({2, 1, 3}, {}, second);
    if (!(second(k) < -1e3 * (rounding() + 2.2e-16 * std::abs(rises[k])))) break;
    jumps.push_back(-second(k) / length);
    middle += (k - 2) * length;
    rises = {rises[k - 1], NAN, rises[k], NAN, rises[k + 1]};
  }
  if (std::ssize(jumps) < kCompared) return false;
  const auto [least, most] = std::ranges::minmax(std::span(jumps).last(kCompared));
  return most < 2.5 * least;
}

}  // namespace wilks::likelihood
