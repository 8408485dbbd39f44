// Exact weighted quantiles in bounded memory, from values that can be read again and again.
#pragma once

#include <functional>
#include <vector>

namespace wilks::engine {

class Quantiles {
 public:
  // It is handed at most a block of rows at a time.
  using Visit = std::function<void(const double* values, const double* weights, int n)>;
  using Scan = std::function<void(const Visit&)>;

  explicit Quantiles(Scan scan);

  // Inverts the empirical distribution function, and takes the midpoint where that is flat at `probability`:
  // the usual median, and a weight of 2 is the row twice. NaN values are left out.
  double operator()(double probability);

 private:
  struct Item {
    double value, weight;
  };

  // A value, and at least how much weight lies at or below it.
  using Rank = Item;

  void gather(double low, double high);
  Rank first_reaching(double weight);
  Rank among_items(double weight);

  Scan scan_;
  // The last window: evenly thinned items strictly inside it, and the weights up to and inside it.
  double low_ = 0, high_ = 0, through_low_ = 0, inside_ = 0, at_high_ = 0, total_ = 0;
  long long thinning_ = 1;
  std::vector<Item> items_, halves_;
};

}  // namespace wilks::engine
