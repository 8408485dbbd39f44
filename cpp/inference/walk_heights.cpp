// The heights of a profile at given values. walk.cpp finds its ends.
#include <algorithm>
#include <ranges>
#include <utility>

#include "inference/walk.hpp"

namespace wilks::inference {

// Takes the inner point to a value of the quantity.
Walk::Visit Walk::visit(double value, double& height, double& doubt) {
  double slack = kSoftness * inner_.spread;
  const double tolerance = 1e-4 * slack + 1e-15 * std::abs(value);
  // The miss is the error of the slope times the square of the slack. A firm spring costs steps only where it
  // makes a curved valley, which a quantity that follows one parameter does not.
  double firm = range_end_ ? slack / 30 : slack;
  outer_ = inner_;
  for (int round = 0; round < 12; ++round, slack /= 3) {
    tether_.pull(outer_.start, value, std::min(slack, firm), outer_.slope, trial_);
    if (trial_.verdict != Verdict::maximum && std::exchange(firm, slack) < slack)
      tether_.pull(outer_.start, value, slack, outer_.slope, trial_);
    if (trial_.verdict == Verdict::maximum && trial_.height > levels_.ceiling && judge_excess())
      return Visit::higher;
    const double miss = value - trial_.quantity;
    if (trial_.verdict != Verdict::maximum) {
      // A search that is lost on the way to a value out of range says nothing.
      if (round == 0 || std::abs(miss) < 1e4 * tolerance) doubt = std::fmax(doubt, trial_.height);
      break;
    }
    std::swap(outer_, trial_);
    const bool is_exact = std::abs(outer_.slope * miss) < 1e-4 || std::abs(miss) < 1e-15 * std::abs(value);
    if (std::abs(miss) > tolerance || !is_exact) continue;
    height = std::max(height, outer_.height + outer_.slope * miss);
    if (outer_.spread > 0) std::swap(inner_, outer_);
    return Visit::verified;
  }
  return Visit::missed;
}

// The inner point is at the last of the values. Looks there for higher branches, and follows each back for as
// long as it stays higher.
bool Walk::trace_back(std::span<const double> values, std::span<const int> order, double* heights) {
  const Vector known = inner_.parameters;
  const double last = values[order.back()];
  for (const Vector& start : sheet_->other_starts()) {
    tether_.describe(start, start, inner_);
    if (!std::isfinite(inner_.height) || !(inner_.spread > 0)) continue;
    tether_.pull(start, last, 0.1 * kSoftness * inner_.spread, 0, inner_, &known);
    if (inner_.verdict != Verdict::maximum || !(inner_.spread > 0)) continue;
    if (!(inner_.height + inner_.slope * (last - inner_.quantity) > heights[order.back()] + kNoise)) continue;
    for (int k : order | std::views::reverse) {
      const double before = heights[k];
      double doubt = NAN;  // the other branch stands
      if (visit(values[k], heights[k], doubt) == Visit::higher) return false;
      if (!(heights[k] > before + kNearCut)) break;
    }
  }
  return true;
}

bool Walk::trace(std::span<const double> values, std::span<const int> order, double* heights,
                 double* doubts) {
  const double origin = inner_.quantity;
  std::vector<int> verified;
  for (int k : order) {
    if (sheet_->has_top && values[k] == inner_.quantity) heights[k] = std::max(heights[k], inner_.height);
    if (!(inner_.spread > 0) || !std::isfinite(values[k]) || values[k] == inner_.quantity) continue;
    if (range_end_ && sheet_->angles.empty() && ahead(*range_end_, values[k]) > 0) break;
    const Visit found = visit(values[k], heights[k], doubts[k]);
    if (found == Visit::higher) return false;
    if (found == Visit::verified) verified.push_back(k);
  }
  const double fall = sheet_->value - inner_.height, by_slope = inner_.slope * (origin - inner_.quantity) / 2;
  const bool is_plain =
      sheet_->likelihood->observations() >= kManyObservations && std::abs(by_slope - fall) < 0.1 * fall;
  return verified.empty() || is_plain || trace_back(values, verified, heights);
}

}  // namespace wilks::inference
