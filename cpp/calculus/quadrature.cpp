// Lays pieces over the sides that the survey finds; the partition refines and adds them.
#include "calculus/quadrature.hpp"

#include "calculus/partition.hpp"
#include "calculus/power_law.hpp"

namespace wilks::calculus {
namespace {

using Rule = Piece::Rule;

// So many panels at least span a finite range, which puts a node on any peak of a thousandth of its width.
constexpr double kPanelsInRange = 8;
constexpr double kTermsInBlock = 32;
// A side whose mass ends within so many integers is summed term by term.
constexpr double kNarrow = 2048;
// In a wider one, the terms are smooth from this distance on.
constexpr double kSmoothFrom = 128;
constexpr double kFewDoubles = 1 << 20;

// Covers a side from the distance `from` > 0 to `to`, which is its length or less.
void cover_outwards(Partition& partition, const Side& side, double from, double to) {
  const double power_law_from = std::max(side.last_bulk, from) * kPowerLawRatio;
  if (to == kInfinity || (side.length == kInfinity && to > power_law_from)) {
    to = std::min(power_law_from, kLastRemainder);
    partition.add({Rule::kRemainder, side.ray, to, kInfinity});
  }
  if (from < to) partition.add_logarithmic(side.ray, from, to, 4);
}

// A continuous side. `widest` bounds the panels' width, and is infinite if the range is.
void cover(Partition& partition, const Side& side, double widest) {
  const double reach = widest < kInfinity ? widest : std::max(side.reach, 32 * side.last_bulk);
  const double near = std::min(side.length, reach);
  // The first panel is long enough for its rounded points to stay apart.
  double core = std::max(2 * side.first_bulk, 1024 * spacing(side.ray.anchor));
  if (1.5 * core > near) core = near;
  if (near == kInfinity) core = std::min(core, kLastRemainder / 4);
  partition.add({Rule::kLinear, side.ray, 0, core});
  cover_outwards(partition, side, core, near);
  if (widest == kInfinity) return;
  const double rest = side.length - near;
  const int panels = static_cast<int>(std::ceil(rest / widest * (1 - 1e-9)));
  for (int i = 0; i < panels; ++i) {
    partition.add({Rule::kLinear, side.ray, near + rest / panels * i, near + rest / panels * (i + 1)});
  }
}

// A discrete side, without its anchor. Of two sides that meet on an integer, the ascending one takes it.
void sum(Partition& partition, const Side& side) {
  const double last = side.ray.direction > 0 ? std::floor(side.length) : std::ceil(side.length) - 1;
  const double budget = side.significant <= kNarrow ? 2 * kNarrow : kSmoothFrom;
  double done = 0;
  while (done < last && (done < budget || last - done < kSmoothFrom)) {
    const double next = std::min(done + kTermsInBlock, last);
    partition.add({Rule::kTerms, side.ray, done + 1, next});
    done = next;
    if (done >= side.significant && done < last && partition.last_is_negligible(done / kTermsInBlock)) return;
  }
  if (done >= last) return;
  const double from = done + 1, to = std::min(last, std::max(side.reach, 2 * from));
  partition.add({Rule::kGregory, side.ray, from, kInfinity});
  if (to == last && last < kInfinity) partition.add({Rule::kGregory, side.ray, last, 0});
  cover_outwards(partition, side, from, to);
}

void lay_out_integral(Partition& partition, Integrand& integrand, double lower, double upper) {
  if (std::nextafter(lower, upper) == upper) return;
  Sides sides;
  survey(integrand, lower, upper, false, sides);
  double heaviest = -kInfinity;
  for (const Side& side : sides) heaviest = std::max(heaviest, side.log_mass);
  const double widest = std::max(upper / kPanelsInRange - lower / kPanelsInRange, 1024 * spacing(lower));
  for (const Side& side : sides) {
    const bool has_points =
        side.ray.distance(neighbour(side.ray.anchor, side.ray.direction)) < 2 * side.length;
    const bool has_mass = side.log_mass > -kInfinity && side.log_mass >= heaviest - kLogUnderflow;
    if (has_points && (has_mass || widest < kInfinity)) cover(partition, side, widest);
  }
}

// The integers strictly between two others.
void lay_out_sum(Partition& partition, Integrand& integrand, double below, double above) {
  const double count = above - below - 1;
  if (!(count >= 1)) return;
  if (count <= kMaxPoints) return partition.add({Rule::kTerms, {below, 1}, 1, count});
  Sides sides;
  survey(integrand, below, above, true, sides);
  // The heaviest side goes first, so that the others can stop early.
  std::sort(sides.begin(), sides.end(), [](const Side& a, const Side& b) { return a.log_mass > b.log_mass; });
  for (const Side& side : sides) {
    if (side.ray.direction > 0 && side.ray.anchor != below) partition.add({Rule::kTerms, side.ray, 0, 0});
    if (side.log_mass >= sides[0].log_mass - kLogUnderflow || side.log_mass == -kInfinity)
      sum(partition, side);
  }
}

// A range of few doubles leaves no room for panels beside a pole at one end, but is a pure power law.
double integrate_beside_pole(Integrand& integrand, double lower, double upper, std::span<double> means) {
  for (const Ray ray : {Ray{lower, 1}, Ray{upper, -1}}) {
    const double doubles = (upper - lower) / spacing(ray.anchor);
    if (!(doubles >= 1 << (PowerLaw::kMinSamples - 1) && doubles <= kFewDoubles)) continue;
    Partition partition(integrand, 1 + static_cast<int>(means.size()));
    partition.add({Rule::kRemainder, ray, upper - lower, 0});
    partition.refine();
    if (const double log_mass = partition.log_mass_and_means(means); !std::isnan(log_mass)) return log_mass;
  }
  return kNaN;
}

}  // namespace

double integrate(Integrand& integrand, double lower, double upper, bool discrete, std::span<double> means) {
  if (std::isnan(lower) || std::isnan(upper)) {
    std::fill(means.begin(), means.end(), kNaN);
    return kNaN;
  }
  Partition partition(integrand, 1 + static_cast<int>(means.size()));
  if (lower < upper && discrete) lay_out_sum(partition, integrand, std::floor(lower), std::floor(upper) + 1);
  if (lower < upper && !discrete) lay_out_integral(partition, integrand, lower, upper);
  partition.refine();
  const double log_mass = partition.log_mass_and_means(means);
  return std::isnan(log_mass) && !discrete ? integrate_beside_pole(integrand, lower, upper, means) : log_mass;
}

}  // namespace wilks::calculus
