// Exact weighted quantiles in bounded memory, from values that can be read again and again.
#pragma once

#include <functional>
#include <vector>

namespace wilks::engine {

// What a trip over the rows learns of the values between two ends.
struct Window {
  struct Item {
    double value, weight;
  };
  static constexpr std::size_t kMaxItems = 1 << 15;

  void open(double its_low, double its_high);
  void add(const double* values, const double* weights, int n);  // at most a block

  double low = 0, high = 0;
  double through_low = 0, inside = 0, at_high = 0;  // weights
  std::vector<Item> items;                          // those strictly inside, evenly thinned
  long long thinning = 1, seen = 0;
};

class Quantiles {
 public:
  // Adds all rows to an open window.
  using Scan = std::function<void(Window&)>;

  explicit Quantiles(Scan scan);

  // Inverts the empirical distribution function, and takes the midpoint where that is flat at `probability`:
  // the usual median, and a weight of 2 is the row twice. NaN values are left out.
  double operator()(double probability);

 private:
  using Item = Window::Item;

  // A value, and at least how much weight lies at or below it.
  using Rank = Item;

  void gather(double low, double high);
  Rank first_reaching(double weight);
  Rank among_items(double weight);

  Scan scan_;
  Window window_;  // the last one
  double total_ = 0;
  std::vector<Item> halves_;
};

}  // namespace wilks::engine
