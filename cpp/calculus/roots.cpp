// Each row steps by a model of its function while that makes progress, and otherwise divides its bracket.
#include "calculus/roots.hpp"

#include <utility>

#include "calculus/bracket.hpp"

namespace wilks::calculus {
namespace {

// After so many evaluations only bisection is used, which ends within 65 more.
constexpr int kMaxModelSteps = 64;
// Points tried for a function that has given nothing but NaN.
constexpr int kMaxBlindTries = 8;
// Slopes and noise are trusted to end a search only below this value of |h|.
constexpr double kSmallValue = 1e-6;
// Beyond this one, a slope found from a difference of logarithms has few digits left.
constexpr double kHugeValue = 1e10;

struct Sample {
  double point, value, slope;

  bool has_tangent() const { return std::isfinite(value) && slope > 0 && slope < kInfinity; }
  double newton_step() const { return -value / slope; }
};

// The secant's slope over the tangent's at `now`, less one.
double bend(const Sample& before, const Sample& now) {
  return (now.value - before.value) / (now.point - before.point) / now.slope - 1;
}

bool nearly_linear(const Sample& before, const Sample& now) {
  return std::abs(before.slope / now.slope - 1) < 0.1 && std::abs(bend(before, now)) < 0.1;
}

// What the cubic through both samples adds to Newton's step, as a fraction of it.
double cubic_correction(const Sample& before, const Sample& now) {
  const double secant = bend(before, now), tangent = before.slope / now.slope - 1;
  const double x = now.newton_step() / (before.point - now.point);
  const double second = (3 * secant - tangent) * x, third = (tangent - 2 * secant) * x * x;
  return -(second + third) / (1 + 2 * second + 3 * third);
}

// Far in a light tail, h is a power of the distance from an unknown centre, or an exponential, and Newton's
// method crawls. Both make h / h' linear, which gives the step to |h| = 1. NaN if h is not like that.
double tail_step(const Sample& before, const Sample& now) {
  if (!(std::abs(now.value) > 30 && before.value / now.value > 1)) return kNaN;
  const double inverse_power = (before.newton_step() - now.newton_step()) / (now.point - before.point);
  if (!(inverse_power > -0.01 && inverse_power < 0.9)) return kNaN;
  const double log_value = std::log(std::abs(now.value)), x = -inverse_power * log_value;
  return now.newton_step() * log_value * (x == 0 ? 1 : std::expm1(x) / x);
}

// The same without slopes, which rounding ruins where |h| is huge: the secant of sqrt |h|, as for a normal
// tail.
double parabola_step(const Sample& before, const Sample& now) {
  const double ratio = before.value / now.value;
  if (!(ratio > 1 && ratio < kInfinity)) return kNaN;
  return (now.point - before.point) / (std::sqrt(ratio) - 1) * (1 - 1 / std::sqrt(std::abs(now.value)));
}

// The root of a function whose slope is exponential in log |t - origin|, or in t if `origin` is NaN.
// That is exact for the logarithms and powers that tails are made of. Without `before`, it is Newton's step.
double model_root(const Sample& before, const Sample& now, double origin) {
  const bool logarithmic = !std::isnan(origin);
  const double unit = logarithmic ? now.point - origin : 1;
  double step = now.newton_step() / unit;
  // A sample from where h has levelled off, across the root, says nothing of the shape here.
  const bool overshot = (before.value < 0) != (now.value < 0) && before.slope < now.slope / 30;
  if (before.has_tangent() && !overshot) {
    const double stretch = logarithmic ? unit / (before.point - origin) : 1;
    const double run = logarithmic ? std::log(stretch) : now.point - before.point;
    const double growth = std::log(now.slope / before.slope * stretch) / run * step;
    // With growth <= -1 the model levels off short of zero.
    if (std::isfinite(growth) && growth != 0) step *= growth > -0.95 ? std::log1p(growth) / growth : 3;
  }
  if (!logarithmic) return now.point + step;
  return step < -1 ? origin + unit * std::exp(step) : now.point + unit * std::expm1(step);
}

class Search {
 public:
  // Returns the first point to try, or NaN if there is none.
  double start(double lower, double upper, double guess, bool discrete) {
    bracket_ = Bracket(lower, upper, discrete);
    discrete_ = discrete;
    now_ = before_ = {kNaN, kNaN, kNaN};
    evaluations_ = setbacks_ = 0;
    stride_ = 1;
    last_size_[0] = last_size_[1] = kInfinity;
    if (bracket_.closed()) return finish(bracket_.root());
    const bool usable = discrete ? std::isfinite(guess) : guess > lower && guess < upper;
    return usable ? bracket_.admit(guess) : bracket_.default_start();
  }

  // Returns the next point to try, or NaN when the root is known.
  double advance(const Sample& sample) {
    ++evaluations_;
    if (std::isnan(sample.value)) {
      if (std::isnan(now_.value)) return try_elsewhere();
      bracket_.narrow(sample.point, sample.point > now_.point, false);
    } else {
      before_ = now_;
      now_ = sample;
      bracket_.narrow(sample.point, sample.value >= 0, true);
    }
    if (bracket_.closed()) return finish(bracket_.root());
    const bool informed = !std::isnan(sample.value);
    if (informed && !discrete_ && now_.has_tangent()) {
      if (const double root = converged_root(); !std::isnan(root)) return finish(root);
    }
    if (evaluations_ >= kMaxModelSteps) return bracket_.bisect();
    const double point = !informed ? kNaN : discrete_ ? propose_integer() : propose_real();
    return std::isnan(point) ? bracket_.divide() : bracket_.admit(point);
  }

  double root() const { return root_; }

 private:
  double finish(double root) {
    root_ = root;
    return kNaN;
  }

  double try_elsewhere() {
    if (evaluations_ == kMaxBlindTries) return finish(kNaN);
    constexpr double kOffsets[kMaxBlindTries - 1] = {0, 0.75, -0.999, 1e3, -1e3, 1e12, -1e12};
    return bracket_.admit(bracket_.default_start() + kOffsets[evaluations_ - 1]);
  }

  // The root, if the last two samples fix it to an ulp or to the noise of h; otherwise NaN.
  double converged_root() const {
    if (now_.value == 0) return now_.point;
    if (std::abs(now_.value) > kSmallValue) return kNaN;
    const double step = now_.newton_step(), ulp = spacing(now_.point);
    const auto landing = [&](double move) {
      return bracket_.contains(now_.point + move) ? now_.point + move : now_.point;
    };
    if (std::abs(step) <= 2 * ulp) return landing(step);
    if (!before_.has_tangent()) return kNaN;
    const double slope_change = std::abs(before_.slope / now_.slope - 1);
    // Equal slopes with a different secant between them are the mark of noise.
    if (slope_change < 1e-4 && std::abs(before_.value) <= kSmallValue &&
        std::abs(bend(before_, now_)) > 0.25) {
      return landing(step / 2);
    }
    if (!nearly_linear(before_, now_) || !bracket_.contains(now_.point + step)) return kNaN;
    // The cubic's correction is itself good to about this fraction.
    const double shrinkage = std::abs(step / (now_.point - before_.point));
    const double correction = step * cubic_correction(before_, now_);
    const bool settled = shrinkage < 1e-3 && slope_change * shrinkage * std::abs(step) <= 16 * ulp;
    return settled && std::abs(now_.value) < 1e-8 ? landing(step + correction) : kNaN;
  }

  // After three steps in a row that fail to halve |h| on their side of the root, models alternate with
  // division.
  bool making_progress() {
    const double previous = std::exchange(last_size_[now_.value >= 0], std::abs(now_.value));
    setbacks_ = std::abs(now_.value) > previous / 2 ? setbacks_ + 1 : 0;
    return setbacks_ < 3 || setbacks_ % 2 == 0;
  }

  // From where distances are best measured on a log scale; NaN for a linear scale.
  double origin() const {
    const double bound = bracket_.nearest_bound(now_.point), ratio = now_.point / before_.point;
    const bool changing_scale = ratio > 2 || (ratio > 0 && ratio < 0.5 && std::abs(now_.value) > 3);
    if (changing_scale && !(std::abs(now_.point - bound) < std::abs(now_.point))) return 0;
    return std::abs(now_.point - bound) < 1e3 * std::abs(now_.newton_step()) && now_.point != bound ? bound
                                                                                                    : kNaN;
  }

  // NaN if the bracket should be divided instead.
  double propose_real() {
    const bool progress = making_progress();
    double point = kNaN;
    if (progress && now_.has_tangent() && before_.has_tangent()) {
      const bool close = nearly_linear(before_, now_) && std::abs(now_.value) < std::abs(before_.value);
      point = now_.point +
              (close ? now_.newton_step() * (1 + cubic_correction(before_, now_)) : tail_step(before_, now_));
    }
    if (std::isnan(point) && std::abs(now_.value) > kHugeValue && (progress || !bracket_.two_sided())) {
      point = now_.point + parabola_step(before_, now_);
      if (bracket_.contains(point)) return point;
    }
    if (!progress || !now_.has_tangent()) return kNaN;
    if (!bracket_.contains(point)) point = model_root(before_, now_, origin());
    if (std::abs(point - now_.point) <= spacing(now_.point)) return point;
    if (bracket_.two_sided()) return bracket_.contains(point) ? point : kNaN;
    // Where h levels off, its tangent points absurdly far.
    const double limit = stride_ * 16 * std::max(std::abs(now_.point), 1.0);
    if (now_.point == 0 || !(std::abs(point - now_.point) > limit)) return point;
    stride_ *= 16 * stride_;
    return now_.point + std::copysign(limit, -now_.value);
  }

  double propose_integer() {
    const double direction = now_.value < 0 ? 1 : -1;
    const double slope = (now_.value - before_.value) / (now_.point - before_.point);
    const double secant = slope > 0 && slope < kInfinity ? -now_.value / slope : kNaN;
    if (bracket_.two_sided()) {
      const double point = now_.point + secant;
      return making_progress() && std::abs(bracket_.admit(point) - point) <= 1 ? point : kNaN;
    }
    const double least = stride_;
    stride_ *= evaluations_ < 6 ? 2 : std::min(stride_, 0x1p128);
    const double most = 1024 * std::max(least, std::abs(now_.point));
    return now_.point + direction * (std::abs(secant) > least ? std::min(std::abs(secant), most) : least);
  }

  Bracket bracket_;
  bool discrete_;
  Sample now_, before_;  // the last two whose values are not NaN
  int evaluations_, setbacks_;
  double last_size_[2];  // |h| at the last sample below the root, and above it
  double stride_;        // grows with each step taken in search of the bracket's other end
  double root_;
};

}  // namespace

void find_roots(Increasing& h, const double* lower, const double* upper, const double* guess, bool discrete,
                double* roots, int n) {
  Search searches[kMaxRoots];
  double points[kMaxRoots];
  std::fill_n(points, kMaxRoots, kNaN);
  for (int i = 0; i < n; ++i) points[i] = searches[i].start(lower[i], upper[i], guess[i], discrete);
  while (!std::all_of(points, points + n, [](double point) { return std::isnan(point); })) {
    const auto [value, slope] = h.evaluate(points);
    for (int i = 0; i < n; ++i) {
      if (!std::isnan(points[i])) points[i] = searches[i].advance({points[i], value[i], slope[i]});
    }
  }
  for (int i = 0; i < n; ++i) roots[i] = searches[i].root();
}

}  // namespace wilks::calculus
