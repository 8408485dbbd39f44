#include "calculus/partition.hpp"

namespace wilks::calculus {
namespace {

using Rule = Piece::Rule;

constexpr double kTolerance = 2e-13;  // for each piece, relative to the whole
constexpr double kAcceptable = 2e-6;  // for the sum of the errors, which overstates
constexpr int kMaxEntries = 6000;
constexpr int kMaxSweeps = 400;

// An error that halving does not reduce is noise. A large one is more often detail yet to be resolved.
int patience(const Estimate& estimate) { return estimate.error < kAcceptable * estimate.magnitude ? 2 : 7; }

}  // namespace

void Partition::add(const Piece& piece) {
  entries_.push_back({piece, -1, piece.is_panel() || piece.rule == Rule::kRemainder});
}

void Partition::add_logarithmic(Ray ray, double from, double to, double first_ratio) {
  // Next to the anchor, a panel must be short for its rounded points to stay apart.
  const double finest = spacing(ray.anchor);
  for (double ratio = first_ratio; from != to; ratio = std::min(ratio * ratio, 0x1p128)) {
    double next = from < to ? from * ratio : from / ratio;
    if (from < to ? 1.5 * next > to : next < 1.5 * to) next = to;
    if (next < from && next < 0x1p12 * finest && from > 0x1p14 * finest) next = 0x1p12 * finest;
    add({Rule::kLogarithmic, ray, std::min(from, next), std::max(from, next)});
    from = next;
  }
}

void Partition::evaluate() {
  cells_.resize(entries_.size() * rows_);
  SmallVector<Estimate, 32> estimates;
  estimates.resize(rows_);
  while (evaluated_ < entries_.size()) {
    Batch batch;
    for (int i = evaluated_; i < entries_.size() && batch.add(entries_[i].piece);) ++i;
    batch.evaluate(integrand_);
    if (const double peak = batch.log_peak(); peak > log_unit_) rescale(peak);
    for (int i = 0; i < batch.size(); ++i, ++evaluated_) {
      batch.estimate(i, log_unit_, {estimates.begin(), estimates.end()});
      for (int row = 0; row < rows_; ++row) cell(evaluated_, row) = {estimates[row], 0};
    }
  }
}

void Partition::rescale(double log_unit) {
  const double factor = std::exp(log_unit_ - log_unit);
  log_unit_ = log_unit;
  const auto shrink = [&](Estimate& estimate) {
    for (double* part : {&estimate.value, &estimate.magnitude, &estimate.error}) {
      *part = factor > 0 ? *part * factor : 0;
    }
  };
  for (int i = 0; i < evaluated_ * rows_; ++i) shrink(cells_[i].estimate);
  for (Estimate& total : totals_) shrink(total);
}

void Partition::sum_up() {
  totals_.resize(rows_);
  for (int row = 0; row < rows_; ++row) {
    Estimate total{0, 0, 0};
    for (int entry = 0; entry < evaluated_; ++entry) {
      const Estimate& part = cell(entry, row).estimate;
      total = {total.value + part.value, total.magnitude + part.magnitude, total.error + part.error};
    }
    totals_[row] = total;
  }
}

bool Partition::last_is_negligible(double count) {
  evaluate();
  sum_up();
  for (int row = 0; row < rows_; ++row) {
    if (count * cell(evaluated_ - 1, row).estimate.magnitude > 1e-14 * totals_[row].magnitude) return false;
  }
  return true;
}

double Partition::relative_error(int entry) {
  double worst = 0;
  for (int row = 0; row < rows_; ++row) {
    const Estimate& part = cell(entry, row).estimate;
    if (part.error > 0) worst = std::max(worst, part.error / (totals_[row].magnitude + part.magnitude));
  }
  return worst;
}

bool Partition::needs_split(int entry) {
  // A large log density carries a large rounding error.
  const double noise = kEpsilon * std::abs(log_unit_);
  for (int row = 0; row < rows_; ++row) {
    const auto& [part, stalls] = cell(entry, row);
    const double allowed = kTolerance * totals_[row].magnitude + noise * part.magnitude;
    if (part.error > allowed && stalls < patience(part) && !std::isnan(totals_[row].value)) return true;
  }
  return false;
}

void Partition::count_stalls(int first_half) {
  for (int row = 0; row < rows_; ++row) {
    const Cell& whole = cell(entries_[first_half].parent, row);
    Cell &a = cell(first_half, row), &b = cell(first_half + 1, row);
    const auto stalled = [&](const Estimate& half) {
      return half.error * whole.estimate.magnitude > whole.estimate.error * half.magnitude / 16;
    };
    const bool spread = stalled(a.estimate) && stalled(b.estimate);
    const bool given_up = whole.stalls >= patience(whole.estimate);
    a.stalls = b.stalls = spread || given_up ? whole.stalls + 1 : std::max(whole.stalls - 1, 0);
  }
}

void Partition::discard(int entry) {
  entries_[entry].open = false;
  for (int row = 0; row < rows_; ++row) cell(entry, row) = {{0, 0, 0}, 0};
}

void Partition::refine() {
  evaluate();
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    sum_up();
    const int known = entries_.size();
    for (int entry = 0; entry < known && entries_.size() < kMaxEntries; ++entry) {
      if (entries_[entry].open && needs_split(entry)) split(entry);
    }
    if (entries_.size() == known) return;
    evaluate();
    for (int entry = known; entry < entries_.size(); ++entry) {
      if (entries_[entry].parent < 0) continue;
      count_stalls(entry);
      discard(entries_[entry++].parent);
    }
  }
}

void Partition::split(int entry) {
  entries_[entry].open = false;
  const Piece piece = entries_[entry].piece;
  if (!piece.is_panel()) return push_remainder(entry);
  if (piece.from == 0 && piece.to > 16 * kLeastRemainder * spacing(piece.ray.anchor))
    return approach_anchor(entry);
  const double coarsest = std::max(spacing(piece.ray.at(piece.from)), spacing(piece.from));
  if (piece.to - piece.from > 2 * coarsest) halve(entry);
}

void Partition::halve(int entry) {
  const auto [rule, ray, from, to] = entries_[entry].piece;
  const bool wide = rule == Rule::kLogarithmic && to > 2 * from;
  const double middle = wide ? std::sqrt(from) * std::sqrt(to) : from + (to - from) / 2;
  const Rule halves = wide ? rule : Rule::kLinear;
  entries_.push_back({{halves, ray, from, middle}, entry, true});
  entries_.push_back({{halves, ray, middle, to}, entry, true});
}

// Trouble in the panel next to an anchor is most likely a singularity there.
void Partition::approach_anchor(int entry) {
  const auto [rule, ray, from, to] = entries_[entry].piece;
  const double finest = spacing(ray.anchor);
  // Away from zero, the cut is as close as can be: a pole that seems to be at the anchor may be at zero.
  double cut = std::max(ray.anchor == 0 ? binade(to) / kPowerLawRatio : 0, kLeastRemainder * finest);
  const int remainder = entries_.size();
  add({Rule::kRemainder, ray, cut, 0});
  evaluate();

  // A formula such as 1 - x / width is mostly rounding so close to the anchor. Farther out, the power law is
  // clearer, but neglects a term in the square of the distance.
  const double scale = std::min(to, std::abs(ray.anchor));
  const double farther = ray.anchor == 0 ? 0 : binade(scale * std::cbrt(finest / scale));
  if (farther > cut && relative_error(remainder) > kTolerance) {
    add({Rule::kRoughEnd, ray, farther, 0});
    evaluate();
    for (int row = 0; row < rows_; ++row) {
      Estimate& part = cell(remainder + 1, row).estimate;
      part.error += part.magnitude * (farther / scale) * (farther / scale);
    }
    const bool rough = relative_error(remainder + 1) < relative_error(remainder);
    discard(rough ? remainder : remainder + 1);
    if (rough) cut = farther;
  }
  discard(entry);
  add_logarithmic(ray, to, cut, 16);
}

// Moves a remainder to where its power law is purer, unless the formulas break down there.
void Partition::push_remainder(int entry) {
  const auto [rule, ray, from, to] = entries_[entry].piece;
  const double cut = to > 0 ? std::min(from * kPowerLawRatio, kLastRemainder)
                            : std::max(from / kPowerLawRatio, kLeastRemainder * spacing(ray.anchor));
  if (to > 0 ? cut <= from : cut >= from) return;
  const int pushed = entries_.size();
  add({Rule::kRemainder, ray, cut, to});
  evaluate();
  bool overflows = false;
  for (int row = 0; row < rows_; ++row) {
    const Estimate& old = cell(entry, row).estimate;
    overflows |= old.error < old.magnitude && !std::isfinite(cell(pushed, row).estimate.value);
  }
  const double error = relative_error(entry);
  if (overflows || (error < kAcceptable && relative_error(pushed) > error / 2)) return discard(pushed);
  discard(entry);
  add_logarithmic(ray, from, cut, kPowerLawRatio);
}

double Partition::log_mass_and_means(std::span<double> means) {
  sum_up();
  const Estimate& mass = totals_[0];
  if (mass.value == 0 && mass.error == 0) {
    std::fill(means.begin(), means.end(), 0.0);
    return -kInfinity;
  }
  // Deep in a tail, the log of the mass is still accurate when the mass itself is not.
  const double acceptable = kAcceptable + 1e-11 * std::abs(log_unit_);
  const auto checked = [&](const Estimate& total) {
    return std::isinf(total.value) || total.error <= acceptable * total.magnitude ? total.value : kNaN;
  };
  const double total = checked(mass);
  for (int row = 1; row < rows_; ++row)
    means[row - 1] = std::isinf(total) ? kNaN : checked(totals_[row]) / total;
  return log_unit_ + std::log(total);
}

}  // namespace wilks::calculus
