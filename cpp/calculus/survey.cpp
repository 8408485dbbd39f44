#include "calculus/survey.hpp"

#include <array>
#include <numbers>
#include <optional>

#include "calculus/doubles.hpp"

namespace wilks::calculus {
namespace {

constexpr int kMaxAnchors = 48;
constexpr int kMaxRecentrings = 12;
constexpr int kZoomPoints = 31;
constexpr int kCombPoints = 9 * kMaxPoints;

// Distances in units of a ladder's centre: close together where the mass is expected, an octave apart where
// other modes may lie, and then ever sparser.
constexpr auto kRungs = [] {
  std::array<double, 72> rungs{0x1p-1000, 0x1p-640, 0x1p-384, 0x1p-224, 0x1p-128, 0x1p-72, 0x1p-44,
                               0x1p-28,   0x1p-18,  0x1p-12,  0x1p-9,   0x1p-7,   0x1p-6};
  int n = 13;
  for (double rung = 0x1p-5; rung <= 0x1p32; rung *= 2) {
    rungs[n++] = rung;
    if (rung < 0x1p8) rungs[n++] = rung * std::numbers::sqrt2;
  }
  for (double rung : {0x1p40, 0x1p56, 0x1p88, 0x1p144, 0x1p240, 0x1p400, 0x1p640, 0x1p1000})
    rungs[n++] = rung;
  return rungs;
}();

// Within 0.06 of log(x), for a fraction of the cost.
double rough_log(double x) {
  if (binade(x) == 0) return std::log(x);
  return static_cast<double>(ordinal(x) - ordinal(1)) * (std::numbers::ln2 * kEpsilon);
}

struct Anchor {
  double point;
  double scale;  // a guess at the distance of the mass
};

Anchor plain_anchor(double point, bool discrete) {
  if (discrete) return {point, 8};
  return {point, point == 0 ? 1 : std::abs(point) / 2};
}

// The density at growing distances along a ray.
struct Ladder {
  int size;
  int own;   // the rungs in the nearer half of the gap to the next anchor
  int best;  // the heaviest of those
  double point[kRungs.size()];
  double distance[kRungs.size()];
  double log_density[kRungs.size()];  // -inf wherever it is not finite
  double log_mass[kRungs.size()];     // per log distance

  bool alive(int i) const { return log_density[i] > -kInfinity; }
  bool empty() const { return own == 0 || !alive(best); }
  bool within(int i, double log_ratio) const { return alive(i) && log_mass[i] >= log_mass[best] - log_ratio; }

  // Whether rung i tops a peak too narrow for the rungs to trace.
  bool sharp_peak(int i) const {
    const double rise = log_density[i] - log_density[i - 1];
    const double fall = log_density[i] - log_density[i + 1];
    if (!(rise > 64 * kEpsilon * std::abs(log_density[i]) && fall >= 0 && rise + fall < kInfinity))
      return false;
    const double span = rough_log(distance[i + 1]) - rough_log(distance[i - 1]);
    return rise + fall > 2.5 * span * span;
  }

  // Whether the support begins or ends between rungs i - 1 and i. Very far from the mass, it is overflow in
  // the density's formula that looks so.
  bool edge_before(int i) const {
    if (alive(i - 1) == alive(i) || empty()) return false;
    const int inside = alive(i) ? i : i - 1;
    return within(inside, kLogNegligible) &&
           std::abs(rough_log(distance[inside]) - rough_log(distance[best])) < 200;
  }

  Side summary(Ray ray, double length) const {
    if (empty()) return {ray, length, -kInfinity, length, length, 0, 0};
    Side side{ray, length, log_mass[best], distance[best], distance[best], 0, 0};
    for (int i = 0; i < own; ++i) {
      if (!within(i, kLogUnderflow)) continue;
      side.reach = i + 1 < own ? distance[i + 1] : length;
      const bool significant = within(i, kLogNegligible);
      if (significant) side.significant = side.reach;
      if (i > 0 && log_mass[i] > log_mass[i - 1] && (i + 1 == own || log_mass[i] > log_mass[i + 1])) {
        side.first_bulk = std::min(side.first_bulk, distance[i]);
        if (significant) side.last_bulk = std::max(side.last_bulk, distance[i]);
      }
    }
    return side;
  }
};

class Surveyor {
 public:
  Surveyor(Integrand& integrand, bool discrete, Sides& sides)
      : integrand_(integrand), discrete_(discrete), sides_(sides) {}

  // Covers the range, with an anchor at `inner` if that lies inside.
  void cover(double lower, double upper, Anchor inner) {
    const Anchor left = plain_anchor(lower, discrete_), right = plain_anchor(upper, discrete_);
    sides_.truncate(0);
    if (lower < inner.point && inner.point < upper) return divide(left, inner, right);
    explore(left, right);
  }

  // A last resort for a small support far from every anchor: finer grids, at every scale and at the likely
  // ones.
  std::optional<Anchor> comb(const Side& side) {
    const double finest = spacing(side.ray.anchor), step = side.length / kCombPoints;
    if (const auto found = comb(side, finest, 1.9, finest)) return found;
    if (step < kInfinity) return comb(side, step, 1, step);
    return comb(side, std::max(0x1p-12, finest * 0x1p24), 1.0125, 0);
  }

 private:
  // Each distance is `ratio` times the last, plus `step`.
  std::optional<Anchor> comb(const Side& side, double distance, double ratio, double step) {
    for (int done = 0; done < kCombPoints && distance < side.length; done += kMaxPoints) {
      double points[kMaxPoints], log_density[kMaxPoints];
      int n = 0;
      for (int i = 0; i < kMaxPoints; ++i, distance = distance * ratio + step) {
        points[n] = snap(side.ray.at(distance));
        const double actual = side.ray.distance(points[n]);
        n += actual > 0 && actual < 2 * side.length;
      }
      probe(points, n, log_density);
      for (int i = 0; i < n; ++i) {
        if (log_density[i] > -kInfinity) return Anchor{points[i], side.ray.distance(points[i]) / 64};
      }
    }
    return std::nullopt;
  }

  double snap(double point) const { return discrete_ ? std::rint(point) : point; }

  // A NaN becomes -inf, and so does +inf unless `at_pole` says otherwise.
  void probe(const double* points, int n, double* log_density, double at_pole = -kInfinity) {
    if (n == 0) return;
    const double* values = integrand_.log_density(points, n);
    for (int i = 0; i < n; ++i) {
      log_density[i] = values[i] < kInfinity ? values[i] : values[i] > 0 ? at_pole : -kInfinity;
    }
  }

  void divide(Anchor left, Anchor middle, Anchor right) {
    ++anchors_;
    explore(left, middle);
    explore(middle, right);
  }

  void explore(Anchor left, Anchor right) {
    const double gap = right.point - left.point;
    const int known = sides_.size();
    for (const double direction : {1.0, -1.0}) {
      const Anchor from = direction > 0 ? left : right;
      if (std::isinf(from.point)) continue;
      if (const auto found = inspect({from.point, direction}, from.scale, gap)) {
        sides_.truncate(known);
        return divide(left, *found, right);
      }
    }
  }

  // Either finds a new anchor in the gap, or records the side.
  std::optional<Anchor> inspect(Ray ray, double scale, double gap) {
    Ladder ladder;
    centre_on_mass(ray, scale, gap, ladder);
    for (int i = 1; i < ladder.size && anchors_ < kMaxAnchors; ++i) {
      if (ladder.edge_before(i)) {
        const int inside = ladder.alive(i) ? i : i - 1, outside = ladder.alive(i) ? i - 1 : i;
        return Anchor{find_edge(ladder.point[inside], ladder.point[outside]), ladder.distance[inside] / 4};
      }
      if (i + 1 < ladder.size && ladder.sharp_peak(i)) {
        if (const auto peak = find_peak(ladder.point[i - 1], ladder.point[i + 1])) return peak;
      }
    }
    sides_.push_back(ladder.summary(ray, gap / 2));
    return std::nullopt;
  }

  void centre_on_mass(Ray ray, double scale, double gap, Ladder& ladder) {
    // Within a finite gap, a rung falls on the midpoint, so that the two ladders leave no peak between them.
    const auto aligned = [&](double centre) {
      if (gap == kInfinity) return centre;
      return centre < gap / 8 && binade(centre) > 0 ? gap / binade(gap) * binade(centre) : gap / 8;
    };
    double centre = aligned(scale);
    for (int attempt = 0; attempt < kMaxRecentrings; ++attempt) {
      climb(ray, centre, gap, ladder);
      if (ladder.empty()) return;
      const double better = aligned(ladder.distance[ladder.best]);
      if (better >= centre / 20 && better <= centre * 100) return;
      centre = better;
    }
  }

  void climb(Ray ray, double centre, double gap, Ladder& ladder) {
    int n = 0;
    double last = 0;
    for (const double rung : kRungs) {
      const double point = snap(ray.at(centre * rung)), distance = ray.distance(point);
      if (!(distance < 0.9 * gap)) break;
      if (distance <= last) continue;
      ladder.point[n] = point;
      ladder.distance[n++] = last = distance;
    }
    probe(ladder.point, n, ladder.log_density);
    ladder.size = n;
    ladder.own = ladder.best = 0;
    double heaviest = -kInfinity;
    for (int i = 0; i < n; ++i) {
      ladder.log_mass[i] = ladder.log_density[i] + rough_log(ladder.distance[i]);
      if (ladder.distance[i] > 0.6 * gap) continue;
      ladder.own = i + 1;
      // Ties arise where a huge log density absorbs the distance, and belong to the farthest rung.
      if (ladder.log_mass[i] >= heaviest) heaviest = ladder.log_mass[ladder.best = i];
    }
  }

  // Distinct points, evenly spread strictly between a and b, in order from a. Returns their number.
  int spread(double a, double b, double* points) const {
    int n = 0;
    for (int i = 1; i <= kZoomPoints; ++i) {
      const double point = snap(a + (b - a) * (i / (kZoomPoints + 1.0)));
      if (point != (n > 0 ? points[n - 1] : a) && point != b) points[n++] = point;
    }
    return n;
  }

  // The point without density that is next to the support.
  double find_edge(double inside, double outside) {
    double points[kZoomPoints], log_density[kZoomPoints];
    while (const int n = spread(inside, outside, points)) {
      probe(points, n, log_density);
      const int i = static_cast<int>(std::find(log_density, log_density + n, -kInfinity) - log_density);
      if (i > 0) inside = points[i - 1];
      if (i < n) outside = points[i];
    }
    return outside;
  }

  std::optional<Anchor> find_peak(double a, double b) {
    double points[kZoomPoints], log_density[kZoomPoints];
    std::optional<Anchor> peak;
    while (const int n = spread(a, b, points)) {
      probe(points, n, log_density, kInfinity);
      const int i = static_cast<int>(std::max_element(log_density, log_density + n) - log_density);
      if (i > 0) a = points[i - 1];
      if (i + 1 < n) b = points[i + 1];
      peak = Anchor{points[i], 2 * std::abs(b - a)};
      if (n < kZoomPoints || log_density[i] == kInfinity) break;
      if (i > 0 && i + 1 < n && 2 * log_density[i] - log_density[i - 1] - log_density[i + 1] < 0.25) break;
    }
    return peak;
  }

  Integrand& integrand_;
  bool discrete_;
  Sides& sides_;
  int anchors_ = 0;
};

}  // namespace

void survey(Integrand& integrand, double lower, double upper, bool discrete, Sides& sides) {
  Surveyor surveyor(integrand, discrete, sides);
  surveyor.cover(lower, upper, plain_anchor(0, discrete));
  if (std::any_of(sides.begin(), sides.end(), [](const Side& side) { return side.log_mass > -kInfinity; }))
    return;
  for (const Side& side : sides) {
    if (const auto found = surveyor.comb(side)) return surveyor.cover(lower, upper, *found);
  }
}

}  // namespace wilks::calculus
