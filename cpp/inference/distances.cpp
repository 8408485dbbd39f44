#include "inference/distances.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "watch/watch.hpp"

namespace wilks::inference {
namespace {

// A narrower range counts as its middle: its slope would drown the others in rounding.
constexpr double kNarrowest = 1e-7;

constexpr std::int64_t kKnotsInCache = 8192;

double log_mean(double a, double b) {
  const double high = std::max(a, b);
  return high == -INFINITY ? high : high + std::log1p(std::exp(std::min(a, b) - high)) - std::numbers::ln2;
}

// The integral of d(x)^2 / x over a stretch on which d is linear and log(x) grows by `growth`.
double over_x(double d_near, double d_far, double growth) {
  if (!(growth > 0)) return 0;
  const double change = d_far - d_near;
  if (growth == INFINITY) return change * change / 2;  // d is zero where x is
  // The integrals of r t^k / (1 + r t) over the unit interval.
  const double r = std::expm1(growth);
  double first = 1 - growth / r, second = 0.5 - first / r;
  if (r < 0.01) {
    second = r * (1. / 3 - r * (1. / 4 - r * (1. / 5 - r * (1. / 6 - r * (1. / 7 - r / 8)))));
    first = r * (0.5 - second);
  }
  return d_near * (d_near * growth + 2 * change * first) + change * change * second;
}

constexpr std::size_t kStretch = 1 << 16;  // knots between checkpoints

template <class Knots, class Visit>
void for_each_knot(const Knots& knots, Visit visit) {
  for (std::size_t first = 0; first < knots.size(); first += kStretch) {
    watch::tick();
    std::for_each_n(knots.begin() + first, std::min(kStretch, knots.size() - first), visit);
  }
}

}  // namespace

void Distances::add(const double* const* columns, bool are_ranges, const double* weights, int n) {
  if (knots_.size() + 2 * n > knots_.capacity()) {  // the vector would move them all without a checkpoint
    std::vector<Knot> larger;
    larger.reserve(2 * (knots_.size() + n));
    for_each_knot(knots_, [&](const Knot& knot) { larger.push_back(knot); });
    knots_.swap(larger);
  }
  for (int i = 0; i < n; ++i) {
    const double weight = weights ? weights[i] : 1;
    total_ += weight;
    Knot end{columns[0][i], columns[1][i], columns[2][i], weight, 0};
    if (are_ranges) {
      const double width = end.u - columns[3][i];
      if (width > kNarrowest) {
        has_ranges_ = true;
        end.jump = 0, end.bend = -weight / width;
        knots_.push_back({columns[3][i], columns[4][i], columns[5][i], 0, -end.bend});
      } else if (columns[4][i] != end.log_below || columns[5][i] != end.log_above) {
        end = {end.u - width / 2, log_mean(end.log_below, columns[4][i]),
               log_mean(end.log_above, columns[5][i]), weight, 0};
      }
    }
    knots_.push_back(end);
  }
}

// Into equal buckets of u - start, of which `per_unit` fill the unit interval. `ends` gets where each ends.
void Distances::distribute(std::span<const Knot> knots, Knot* out, double start, double per_unit,
                           std::int64_t buckets, std::vector<std::int64_t>& ends) {
  const auto bucket = [&](const Knot& knot) {
    return std::clamp<std::int64_t>(static_cast<std::int64_t>((knot.u - start) * per_unit), 0, buckets - 1);
  };
  ends.assign(buckets + 1, 0);
  for_each_knot(knots, [&](const Knot& knot) { ++ends[bucket(knot) + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for_each_knot(knots, [&](const Knot& knot) { out[ends[bucket(knot)]++] = knot; });
}

// The transforms are about uniform, so that buckets do nearly all of the work: first wide ones that fit in
// the cache, and then one for each knot.
void Distances::sort() {
  const std::int64_t parts = std::ssize(knots_) / kKnotsInCache + 1;
  spare_.reserve(knots_.size());
  while (spare_.size() != knots_.size()) {
    watch::tick();
    spare_.resize(std::min(knots_.size(), spare_.size() + kStretch));
  }
  distribute(knots_, spare_.data(), 0, parts, parts, part_ends_);
  for (std::int64_t part = 0, begin = 0; part < parts; begin = part_ends_[part++]) {
    const std::int64_t count = part_ends_[part] - begin;
    Knot* const out = knots_.data() + begin;
    distribute(std::span(spare_).subspan(begin, count), out, 1. * part / parts, 1. * parts * count, count,
               ends_);
    for (std::int64_t k = 0, first = 0; k < count; first = ends_[k++]) {
      if (ends_[k] - first > 1) std::ranges::sort(out + first, out + ends_[k], {}, &Knot::rank);
    }
  }
}

Distances::Statistics Distances::of_points() const {
  double ks = 0, ad = 0, cvm = 0, through = 0;
  const double unit = 1 / total_;
  for (const Knot& knot : knots_) {
    const double step = knot.jump * unit, middle = through * unit + step / 2, gap = knot.u - middle;
    through += knot.jump;
    ks = std::max(ks, std::abs(gap) + step / 2);
    ad -= knot.jump * (1 + 2 * (middle * knot.log_below + (1 - middle) * knot.log_above));
    cvm += knot.jump * (gap * gap + step * step / 12);
  }
  return {ks, ad, cvm};
}

Distances::Statistics Distances::of_ranges() const {
  double ks = 0, ad = 0, cvm = 0, through = 0, slope = 0;
  std::int64_t open = 0;
  Knot last{0, -INFINITY, 0, 0, 0};
  const auto advance = [&](const Knot& knot) {
    const double width = knot.u - last.u, before = through / total_ - last.u;
    through += slope * width;
    const double after = through / total_ - knot.u;
    ks = std::max({ks, std::abs(before), std::abs(after)});
    cvm += width * (before * before + before * after + after * after) / 3;
    ad += over_x(before, after, knot.log_below - last.log_below) +
          over_x(after, before, last.log_above - knot.log_above);
    if (knot.jump > 0 && std::isinf(knot.rank())) ad = INFINITY;
    through += knot.jump;
    open += (knot.bend > 0) - (knot.bend < 0);
    slope = open > 0 ? slope + knot.bend : 0;
    last = knot;
  };
  for_each_knot(knots_, advance);
  advance({1, 0, -INFINITY, 0, 0});
  return {ks, total_ * ad, total_ * cvm};
}

Distances::Statistics Distances::take() {
  Statistics result{NAN, NAN, NAN};
  const auto is_sound = [](const Knot& knot) {
    return knot.u >= 0 && knot.u < 2 && !std::isnan(knot.rank());
  };
  if (!knots_.empty() && std::ranges::all_of(knots_, is_sound)) {
    sort();
    result = has_ranges_ ? of_ranges() : of_points();
  }
  knots_.clear(), total_ = 0, has_ranges_ = false;
  return result;
}

}  // namespace wilks::inference
