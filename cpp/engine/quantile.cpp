#include "engine/quantile.hpp"

#include <algorithm>
#include <cmath>

#include "engine/table.hpp"

namespace wilks::engine {
namespace {

constexpr std::size_t kMaxItems = 1 << 15;

}  // namespace

Quantiles::Quantiles(Scan scan) : scan_(std::move(scan)) {
  gather(-INFINITY, INFINITY);
  total_ = through_low_ + inside_ + at_high_;
}

void Quantiles::gather(double low, double high) {
  low_ = low, high_ = high, through_low_ = inside_ = at_high_ = 0, thinning_ = 1;
  items_.clear();
  long long seen = 0;
  scan_([&](const double* values, const double* weights, int n) {
    // Without branches, which half of the rows would take near a median.
    int inside[kBlockRows], count = 0, low_count = 0, high_count = 0;
    for (int i = 0; i < n; ++i) {
      const int is_low = values[i] <= low;
      inside[count] = i;
      count += (values[i] < high) & !is_low;
      low_count += is_low, high_count += values[i] == high;
    }
    if (weights) {
      double sums[3] = {};
      for (int i = 0; i < n; ++i)
        sums[0] += weights[i] * (values[i] <= low), sums[1] += weights[i] * (values[i] == high);
      for (int k = 0; k < count; ++k) sums[2] += weights[inside[k]];
      through_low_ += sums[0], at_high_ += sums[1], inside_ += sums[2];
    } else {
      through_low_ += low_count, at_high_ += high_count, inside_ += count;
    }
    for (long long k = -seen & (thinning_ - 1); k < count; k += thinning_) {
      items_.push_back({values[inside[k]], weights ? weights[inside[k]] : 1});
    }
    seen += count;
    // Once it has to thin, few items place the next window well enough.
    if (items_.size() < (thinning_ == 1 ? kMaxItems : kMaxItems / 2)) return;
    const std::size_t factor = thinning_ == 1 ? 4 : 2;
    for (std::size_t k = 0; factor * k < items_.size(); ++k) items_[k] = items_[factor * k];
    items_.resize((items_.size() + factor - 1) / factor);
    thinning_ *= factor;
  });
}

// The least item at which the items' weights add up to `weight`.
double Quantiles::among_items(double weight) {
  auto first = items_.begin(), last = items_.end();
  while (last - first > 1) {
    const auto middle = first + (last - first) / 2;
    std::nth_element(first, middle, last, [](const Item& a, const Item& b) { return a.value < b.value; });
    double lower_half = 0;
    for (auto item = first; item != middle; ++item) lower_half += item->weight;
    if (lower_half >= weight) {
      last = middle;
    } else {
      weight -= lower_half;
      first = middle;
    }
  }
  return first->value;
}

// Narrows a window round the answer by what its items suggest, until it holds all of its own rows.
double Quantiles::first_reaching(double weight) {
  double floor = -INFINITY, ceiling = INFINITY;  // the answer is known to lie between these
  for (;;) {
    const double wanted = weight - through_low_;
    if (wanted <= 0 && low_ > floor) {
      ceiling = low_;
      gather(floor, ceiling);
    } else if (wanted > inside_ + at_high_ && high_ < ceiling) {
      floor = high_;
      gather(floor, ceiling);
    } else if (wanted <= 0) {
      return low_;
    } else if (wanted > inside_ || items_.empty()) {
      return high_;
    } else if (thinning_ == 1) {
      return among_items(wanted);
    } else {
      floor = low_, ceiling = high_;
      double sampled = 0;
      for (const Item& item : items_) sampled += item.weight;
      const double share = wanted / inside_, margin = 1.5 / std::sqrt(items_.size());
      const double low = share > margin ? among_items((share - margin) * sampled) : floor;
      const double high = among_items(std::min(share + margin, 1.0) * sampled);
      gather(low < high ? low : std::nextafter(high, -INFINITY), high);
    }
  }
}

double Quantiles::operator()(double probability) {
  if (!(total_ > 0 && total_ < INFINITY && probability >= 0 && probability <= 1)) return NAN;
  // Just short of the target and just past it, whatever the rounding of the weights' sums.
  const double target = probability * total_, slack = 1e-14 * total_;
  const double below = first_reaching(std::max(target - slack, slack));
  const double above = first_reaching(std::min(target + slack, total_ - slack));
  return below == above ? below : below / 2 + above / 2;
}

}  // namespace wilks::engine
