// Integrals and sums against a density that is known only through its logarithm.
#pragma once

#include <span>

namespace wilks::calculus {

inline constexpr int kMaxPoints = 256;

// A density f, not necessarily normalised, and factors g_k whose means under it are wanted.
class Integrand {
 public:
  virtual ~Integrand() = default;
  // Both take n <= kMaxPoints points. Results stay valid until the next call.
  virtual const double* log_density(const double* points, int n) = 0;
  // Row 0 is log f, row 1 + k is g_k.
  virtual const double* const* log_density_and_factors(const double* points, int n) = 0;
};

// Returns the log of the mass of f on (lower, upper], and writes the mean of each factor given that range.
// If `discrete`, f is a probability on the integers; where its mass is thousands wide, f and the factors are
// also evaluated between them and must be smooth there.
// A log f of NaN counts as zero density. A range without mass gives -inf and zero means, a mean that diverges
// is infinite (NaN if both ways), and whatever cannot be found to about 1e-6 is NaN.
double integrate(Integrand& integrand, double lower, double upper, bool discrete, std::span<double> means);

}  // namespace wilks::calculus
