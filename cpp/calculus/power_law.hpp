// Integrates the last stretch before an anchor or infinity, where doubles run out, by extrapolation.
//
// In the depth v, the log of the distance from where the stretch begins, a power law is exp(-rate v). The
// density may depart from it in proportion to exp(-v). A factor is taken to be another power, or a polynomial
// in v, as the scores of shape parameters are.
#pragma once

#include "calculus/estimate.hpp"

namespace wilks::calculus {

struct PowerLaw {
  static constexpr int kMinSamples = 5;
  static constexpr int kMaxSamples = 14;

  int size;
  double depth[kMaxSamples];   // ascending from zero
  double weight[kMaxSamples];  // the mass per unit of depth
  double noise[kMaxSamples];   // the relative error that rounding explains

  // The integral of weight * factor over all depths. It is infinite if it plainly diverges, and has an
  // infinite error if the samples leave that open.
  Estimate integral(const double* factor) const;
};

}  // namespace wilks::calculus
