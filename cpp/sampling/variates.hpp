// The random values that are no formula of uniform ones, because they need a loop.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sampling/random.hpp"

namespace wilks::sampling {

struct Variate {
  std::string_view name;
  int arity;
  // Fills at most a block of rows, each from its own arguments. Those out of range give NaN.
  void (*fill)(Random& random, double* out, const double* const* args, int n);
};

// Throws std::invalid_argument for an unknown name.
const Variate& find_variate(std::string_view name);

// How often each of some cells comes up in a number of draws.
class Multinomial {
 public:
  // The shares need not add up to 1.
  Multinomial(std::span<const double> shares, double draws);

  void draw(Random& random, std::vector<double>& counts) const;

 private:
  std::int64_t cells_;
  double draws_;
  std::vector<double> chances_;  // of a cell, among it and the later ones; empty if draws go one by one
};

}  // namespace wilks::sampling
