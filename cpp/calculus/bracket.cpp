#include "calculus/bracket.hpp"

namespace wilks::calculus {

Bracket::Bracket(double lower, double upper, bool discrete)
    : lower_(discrete ? std::ceil(lower) : lower),
      upper_(discrete ? std::floor(upper) : upper),
      discrete_(discrete),
      below_{lower_, false, true},
      above_{upper_, false, true},
      first_(std::max(lower_, -kLargest)),
      last_(std::min(upper_, kLargest)),
      gallop_(2) {}

double Bracket::next_to(double point, double direction) const {
  return discrete_ && std::abs(point) < 0x1p53 ? point + direction : neighbour(point, direction);
}

void Bracket::narrow(double point, bool reached, bool certain) {
  // A function may well be undefined at a bound itself, or so near it that an integral has too few points.
  const double margin = discrete_ ? 0 : 64 * spacing(point);
  const bool at_bound = point <= lower_ + margin || point >= upper_ - margin;
  (reached ? above_ : below_) = {point, true, certain || at_bound};
  (reached ? last_ : first_) = next_to(point, reached ? -1 : 1);
}

double Bracket::root() const {
  if (!(lower_ <= upper_) || !below_.certain || !above_.certain) return kNaN;
  return below_.tried ? above_.point : lower_;
}

double Bracket::nearest_bound(double point) const {
  const double bound = point - lower_ <= upper_ - point ? lower_ : upper_;
  return std::isfinite(bound) ? bound : kNaN;
}

double Bracket::default_start() const {
  if (lower_ < 0 && upper_ > 0) return 0;
  if (upper_ == kInfinity) return admit(lower_ + std::max(1.0, lower_ / 16));
  if (lower_ == -kInfinity) return admit(upper_ - std::max(1.0, -upper_ / 16));
  return admit(lower_ / 2 + upper_ / 2);
}

double Bracket::divide() {
  const double low = below_.point, high = above_.point;
  if (low < 0 && high > 0 && (two_sided() || std::isinf(high - low))) return 0;
  double origin = nearest_bound(low / 2 + high / 2);
  if (std::isinf(high - low)) origin = nearest_bound(std::isinf(high) ? low : high);
  const bool one_sign = low >= 0 || high <= 0;
  if (std::isnan(origin) || (one_sign && std::abs(origin) > 2 * std::max(std::abs(low), std::abs(high))) ||
      (one_sign && origin * (low + high) < 0)) {
    origin = 0;
  }
  const double direction = origin <= low ? 1 : -1;
  const double near = std::min(std::abs(low - origin), std::abs(high - origin));
  const double far = std::max(std::abs(low - origin), std::abs(high - origin));
  double distance = std::sqrt(near) * std::sqrt(far);
  if (near == 0 && far > 0x1p10 && std::abs(origin) < 0x1p40) {
    distance = 1;
  } else if (near == 0 || far == kInfinity) {
    distance = near > 0 ? near * gallop_ : far < kInfinity ? far / gallop_ : std::abs(origin) / 16;
    gallop_ = std::min(gallop_ * gallop_, 0x1p256);
  } else if (far < 4 * near) {
    return admit(low / 2 + high / 2);
  }
  return admit(origin + direction * distance);
}

}  // namespace wilks::calculus
