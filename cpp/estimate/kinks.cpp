#include "estimate/kinks.hpp"

#include <algorithm>

#include "engine/neighbours.hpp"
#include "estimate/constraints.hpp"

namespace wilks::estimate {
namespace {

constexpr int kMaxRounds = 200;
constexpr std::size_t kMaxNeighbours = 1 << 19;

// The likelihood along one parameter, with the others as they are.
class Line {
 public:
  Line(likelihood::RowLikelihood& likelihood, Vector parameters, int index)
      : likelihood_(likelihood),
        parameters_(std::move(parameters)),
        index_(index),
        best_(parameters_[index]) {}

  double best() const { return best_; }

  // Makes a scale follow this location, so that one end of `location +- scale` stays where it is.
  void tie_to(int scale, double sign) { tie_ = {scale, sign, best_, width_ = parameters_[scale]}; }

  // Rounded up, lest that end shut out an observation on it.
  double tied_scale(double at) const {
    const double scale = tie_->scale + tie_->sign * (at - tie_->location);
    return at == tie_->location ? scale : scale + 0x1p-51 * (std::abs(at) + scale);
  }

  // The slope jumps here: its fall over a short stretch is not far below that over a longer one.
  bool is_at_kink() {
    const auto fall = [&](double step) { return slope(best_ - step) - slope(best_ + step); };
    return !(fall(nudge()) <= 0.05 * fall(1000 * nudge()));
  }

  // A step too small to matter would still gain: the likelihood is climbing a pole.
  bool is_at_pole() {
    const double here = value(best_);
    const auto drop = [&](double step) { return here - value(best_ + step); };
    const auto is_steep = [&](double step) {
      return std::isfinite(drop(step)) && drop(2 * step) - drop(step) > 0.05;
    };
    return is_steep(nudge()) || is_steep(-nudge());
  }

  // Cusps make every observation a local maximum, so each round looks at many.
  void visit_observations() {
    const likelihood::Data& data = likelihood_.data();
    const std::ptrdiff_t per_round = std::clamp<std::int64_t>(2'000'000 / data.table->rows, 24, 512);
    double highest = value(best_);
    for (std::size_t count = 128 + 2 * std::sqrt(data.table->rows);;
         count = std::min(2 * count, kMaxNeighbours)) {
      const std::vector<double> points = neighbours(*data.table, likelihood_.responses(), best_, count);
      const double centre = best_;
      const std::ptrdiff_t size = std::ssize(points);
      if (size > 1) width_ = (points[size * 3 / 4] - points[size / 4]);
      for (std::ptrdiff_t first = 0, last = size - 1, stride = 2; stride > 1 && size > 0;) {
        stride = (last - first) / per_round + 1;
        for (std::ptrdiff_t k = first; k < last + stride; k += stride) {
          const double point = points[std::min(k, last)], height = value(point);
          if (height > highest) highest = height, best_ = point;
        }
        const std::ptrdiff_t middle = std::ranges::lower_bound(points, best_) - points.begin();
        first = std::max<std::ptrdiff_t>(0, middle - 3 * stride),
        last = std::min(size - 1, middle + 3 * stride);
      }
      if (best_ == centre || (best_ != points.front() && best_ != points.back())) return;
    }
  }

  // A level stretch between two kinks looks like a ridge, except at its ends.
  void leave_plateau() {
    const double here = value(best_);
    for (double point : neighbours(*likelihood_.data().table, likelihood_.responses(), best_, 1)) {
      if (value(point) >= here - 1e-13 * (std::abs(here) + likelihood_.observations())) best_ = point;
    }
  }

  // If one side still rises, brackets the place where it stops and halves the bracket.
  void follow_slope() {
    const double direction = slope(best_ + nudge()) > 0 ? 1 : slope(best_ - nudge()) < 0 ? -1 : 0;
    if (direction == 0) return;
    const auto rises = [&](double at) { return direction * slope(at) > 0; };
    double inner = best_, outer = best_ + direction * 1e3 * nudge();
    while (std::isfinite(outer) && rises(outer)) inner = outer, outer += 7 * (outer - best_);
    for (int halving = 0; halving < 64; ++halving) {
      const double middle = inner * outer < 0 ? 0 : inner / 2 + outer / 2;  // priors have their kinks at zero
      if (middle == inner || middle == outer) break;
      (rises(middle) ? inner : outer) = middle;
    }
    double highest = value(best_);
    for (double end : {inner, outer}) {
      const double height = value(end);
      if (height > highest || (height == highest && end == 0)) highest = height, best_ = end;
    }
  }

 private:
  double nudge() const { return std::max(1e-10 * width_, 1e-15 * std::abs(best_)); }

  bool evaluate(double at, optimize::Order order) {
    if (likelihood_.coordinate(index_).excludes(at)) return false;
    parameters_[index_] = at;
    if (tie_) {
      const likelihood::Coordinate& other = likelihood_.coordinate(tie_->index);
      const double scale = parameters_[tie_->index] = tied_scale(at);
      if (scale <= 0 || scale < other.least || scale > other.most) return false;
    }
    likelihood_.Likelihood::anchor_at(parameters_, true, x_);
    likelihood_.evaluate(x_, order, at_);
    return std::isfinite(at_.value);
  }
  double value(double at) { return evaluate(at, optimize::Order::value) ? at_.value : -INFINITY; }
  double slope(double at) {  // NaN beyond a wall
    if (!evaluate(at, optimize::Order::gradient)) return NAN;
    const auto by = [&](int i) { return at_.gradient[i] / likelihood_.coordinate(i).rate(parameters_[i]); };
    return by(index_) + (tie_ ? tie_->sign * by(tie_->index) : 0);
  }

  struct Tie {
    int index;
    double sign, location, scale;
  };

  likelihood::RowLikelihood& likelihood_;
  Vector parameters_, x_;
  optimize::Evaluation at_;
  int index_;
  double best_, width_ = 1;
  std::optional<Tie> tie_;
};

// Where a location and a scale both have kinks, these lie askew, and neither parameter can gain alone.
void follow_ends(likelihood::RowLikelihood& likelihood, const std::vector<int>& kinked, Vector& point) {
  for (int location : kinked) {
    for (int scale : kinked) {
      const likelihood::Coordinate& range = likelihood.coordinate(scale);
      const bool are_declared =
          likelihood.parameter_at(location).kinked && likelihood.parameter_at(scale).kinked;
      if (!are_declared || !likelihood.coordinate(location).is_real() || range.lower != 0 ||
          range.upper < INFINITY)
        continue;
      for (double sign : {1, -1}) {
        Line line(likelihood, point, location);
        line.tie_to(scale, sign);
        line.follow_slope();
        point[scale] = line.tied_scale(point[location] = line.best());
      }
    }
  }
}

}  // namespace

void ascend_over_kinks(likelihood::RowLikelihood& likelihood, const std::vector<int>& kinked, Vector start,
                       AscentOptions options, Estimate& out) {
  Ascent ascent;
  const std::vector<int> settled = options.kinked;
  const Vector origin = start;
  options.kinked.insert(options.kinked.end(), kinked.begin(), kinked.end());
  std::vector<int> at_kinks;
  double before = -INFINITY;
  for (int round = 0;; ++round) {
    ascent.run(likelihood, start, options, out);
    if (!out.is_maximum() && round > 0) return;
    if (out.is_maximum()) start = out.parameters;
    if (round > 0 && !(out.value > before + 1e-13 * out.observations)) break;
    if (round == kMaxRounds) return void(out.status = Status::failed);
    before = out.is_maximum() ? out.value : -INFINITY;
    options.from_maximum = true;
    at_kinks = settled;
    follow_ends(likelihood, kinked, start);
    for (int i : kinked) {
      Line line(likelihood, start, i);
      line.visit_observations();
      line.follow_slope();
      if (!likelihood.parameter_at(i).kinked && !line.is_at_kink()) line.leave_plateau();
      start[i] = line.best();
      if (line.is_at_pole()) return void(out.status = Status::unbounded);
      if (line.is_at_kink()) at_kinks.push_back(i);
    }
  }
  // The searches along the lines know nothing of constraints.
  const Constraints* constraints = options.procedure.constraints.get();
  if (constraints && binds_any(*constraints, likelihood, out, kinked))
    return void(out.status = Status::failed);
  if (at_kinks.size() < options.kinked.size()) {
    options.kinked = at_kinks;
    Estimate smooth;
    ascent.run(likelihood, start, options, smooth);
    // Between declared kinks the likelihood may be level, as it is between Laplace's two middle values.
    const auto is_declared = [&](int i) { return likelihood.parameter_at(i).kinked; };
    if (smooth.is_maximum() || !std::ranges::all_of(kinked, is_declared)) out = smooth;
  }
  out.start = origin;
}

}  // namespace wilks::estimate
