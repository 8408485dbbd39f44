// Gauss-Legendre rules on [0, 1], worked out by the compiler.
#pragma once

namespace wilks::kernels::WILKS_ISA {

template <int Count>
struct GaussLegendre {
  struct Node {
    double position;
    double weight;
  };
  Node nodes[Count] = {};

  // Newton's method descends to the largest root that has not been divided out yet.
  constexpr GaussLegendre() {
    double roots[Count] = {};
    for (int found = 0; found < Count; ++found) {
      double x = found == 0 ? 1 : roots[found - 1] - 0.1 / (Count * Count);
      double slope = 0;
      for (int iteration = 0; iteration < 12; ++iteration) {
        double value = 1, previous = 0;
        slope = 0;
        for (int k = 1; k <= Count; ++k) {
          slope = x * slope + k * value;
          const double next = ((2 * k - 1) * x * value - (k - 1) * previous) / k;
          previous = value;
          value = next;
        }
        double poles = 0;
        for (int k = 0; k < found; ++k) poles += 1 / (x - roots[k]);
        x -= value / (slope - value * poles);
      }
      roots[found] = x;
      nodes[found] = {(1 - x) / 2, 1 / ((1 - x) * (1 + x) * slope * slope)};
    }
  }
};

template <int Count>
inline constexpr GaussLegendre<Count> kGaussLegendre;

}  // namespace wilks::kernels::WILKS_ISA
