// How far probability transforms are from uniform: Kolmogorov-Smirnov, Anderson-Darling and Cramér-von Mises.
// A count or a censored value has a range of transforms, over which its weight is spread evenly. For exact
// continuous values, the statistics are the usual ones.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace wilks::inference {

class Distances {
 public:
  using Statistics = std::array<double, 3>;

  // Three columns give a transform u: itself, log(u) and log(1 - u). With `are_ranges`, three more give where
  // the range that ends at it begins. `weights` may be null.
  void add(const double* const* columns, bool are_ranges, const double* weights, int n);

  // Of the rows that were added since the last call.
  Statistics take();

 private:
  // Where the empirical distribution of the transforms jumps or bends.
  struct Knot {
    double u, log_below, log_above;
    double jump, bend;
    double rank() const { return log_below - log_above; }
  };

  static void distribute(std::span<const Knot> knots, Knot* out, double start, double per_unit,
                         std::int64_t buckets, std::vector<std::int64_t>& ends);
  void sort();
  Statistics of_points() const;
  Statistics of_ranges() const;

  std::vector<Knot> knots_, spare_;
  std::vector<std::int64_t> part_ends_, ends_;
  double total_ = 0;
  bool has_ranges_ = false;
};

}  // namespace wilks::inference
