// The Gauss-Lobatto rule on [0, 1]. Its nodes include both ends, so no jump can hide between two panels.
#pragma once

#include <array>

#include "calculus/estimate.hpp"

namespace wilks::calculus {

inline constexpr int kNodes = 32;

const std::array<double, kNodes>& lobatto_nodes();

// The error is judged from the two highest Legendre coefficients of the values.
Estimate lobatto_integral(const double* values);

// Interpolates values back to the nodes from the nearby places to which the nodes were rounded.
class Resampler {
 public:
  // Whether the places differ from the nodes enough to matter, and little enough to interpolate stably.
  static bool worthwhile(const double* places);

  explicit Resampler(const double* places);
  void apply(double* values) const;

 private:
  double matrix_[kNodes][kNodes];
};

}  // namespace wilks::calculus
