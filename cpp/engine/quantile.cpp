#include "engine/quantile.hpp"

#include <algorithm>
#include <cmath>

#include "engine/table.hpp"

namespace wilks::engine {

void Window::open(double its_low, double its_high) {
  low = its_low, high = its_high, through_low = inside = at_high = 0, thinning = 1, seen = 0;
  items.clear();
}

void Window::add(const double* values, const double* weights, int n) {
  // Without branches, which half of the rows would take near a median.
  int places[kBlockRows], count = 0, low_count = 0, high_count = 0;
  for (int i = 0; i < n; ++i) {
    const int is_low = values[i] <= low;
    places[count] = i;
    count += (values[i] < high) & !is_low;
    low_count += is_low, high_count += values[i] == high;
  }
  if (weights) {
    double sums[3] = {};
    for (int i = 0; i < n; ++i)
      sums[0] += weights[i] * (values[i] <= low), sums[1] += weights[i] * (values[i] == high);
    for (int k = 0; k < count; ++k) sums[2] += weights[places[k]];
    through_low += sums[0], at_high += sums[1], inside += sums[2];
  } else {
    through_low += low_count, at_high += high_count, inside += count;
  }
  const long long first = -seen & (thinning - 1), taken = (count - first + thinning - 1) / thinning;
  items.resize(items.size() + taken);
  auto item = items.end() - taken;
  for (long long k = first; k < count; k += thinning)
    *item++ = {values[places[k]], weights ? weights[places[k]] : 1};
  seen += count;
  // Once it has to thin, few items place the next window well enough.
  if (items.size() < (thinning == 1 ? kMaxItems : kMaxItems / 2)) return;
  const std::size_t factor = thinning == 1 ? 4 : 2;
  for (std::size_t k = 0; factor * k < items.size(); ++k) items[k] = items[factor * k];
  items.resize((items.size() + factor - 1) / factor);
  thinning *= factor;
}

Quantiles::Quantiles(Scan scan) : scan_(std::move(scan)) {
  gather(-INFINITY, INFINITY);
  total_ = window_.through_low + window_.inside + window_.at_high;
}

void Quantiles::gather(double low, double high) {
  window_.open(low, high);
  scan_(window_);
}

// The least item at which the items' weights add up to `weight`.
Quantiles::Rank Quantiles::among_items(double weight) {
  std::size_t count = window_.items.size();
  halves_.resize(2 * count);
  Item *const lower = halves_.data(), *const upper = lower + count;
  const Item* from = window_.items.data();
  double passed = 0;
  for (std::uint64_t random = 0;;) {
    const auto draw = [&] {
      random = random * 6364136223846793005u + 1442695040888963407u;
      return from[(random >> 32) * count >> 32].value;
    };
    const double a = draw(), b = draw(), pivot = std::clamp(draw(), std::min(a, b), std::max(a, b));
    // Without branches, which are unpredictable here. Neither half overtakes the items still to be read.
    std::size_t lows = 0, highs = 0;
    double below = 0, through = 0;
    for (std::size_t k = 0; k < count; ++k) {
      const Item item = from[k];
      const bool is_low = item.value < pivot, is_high = pivot < item.value;
      lower[lows] = upper[highs] = item;
      lows += is_low, highs += is_high;
      below += item.weight * is_low, through += item.weight * !is_high;
    }
    if (lows > 0 && passed + below >= weight) {
      from = lower, count = lows;
    } else if (highs > 0 && passed + through < weight) {
      from = upper, count = highs, passed += through;
    } else {
      return {pivot, passed + through};
    }
  }
}

// Narrows a window round the answer by what its items suggest, until it holds all of its own rows.
Quantiles::Rank Quantiles::first_reaching(double weight) {
  double floor = -INFINITY, ceiling = INFINITY;  // the answer is known to lie between these
  for (;;) {
    const double wanted = weight - window_.through_low;
    if (wanted <= 0 && window_.low > floor) {
      ceiling = window_.low;
      gather(floor, ceiling);
    } else if (wanted > window_.inside + window_.at_high && window_.high < ceiling) {
      floor = window_.high;
      gather(floor, ceiling);
    } else if (wanted <= 0) {
      return {window_.low, 0};
    } else if (wanted > window_.inside || window_.items.empty()) {
      return {window_.high, 0};
    } else if (window_.thinning == 1) {
      const Rank rank = among_items(wanted);
      return {rank.value, window_.through_low + rank.weight};
    } else {
      floor = window_.low, ceiling = window_.high;
      double sampled = 0;
      for (const Item& item : window_.items) sampled += item.weight;
      const double share = wanted / window_.inside, margin = 1.5 / std::sqrt(window_.items.size());
      const double low = share > margin ? among_items((share - margin) * sampled).value : floor;
      const double high = among_items(std::min(share + margin, 1.0) * sampled).value;
      gather(low < high ? low : std::nextafter(high, -INFINITY), high);
    }
  }
}

double Quantiles::operator()(double probability) {
  if (!(total_ > 0 && total_ < INFINITY && probability >= 0 && probability <= 1)) return NAN;
  // Just short of the target and just past it, whatever the rounding of the weights' sums.
  const double target = probability * total_, slack = 1e-14 * total_;
  const auto [below, reached] = first_reaching(std::max(target - slack, slack));
  const double beyond = std::min(target + slack, total_ - slack);
  const double above = reached >= beyond ? below : first_reaching(beyond).value;
  return below == above ? below : below / 2 + above / 2;
}

}  // namespace wilks::engine
