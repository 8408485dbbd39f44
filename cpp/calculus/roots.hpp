// Inverts increasing functions, one for each row of a block, in lockstep.
#pragma once

namespace wilks::calculus {

inline constexpr int kMaxRoots = 256;

class Increasing {
 public:
  struct Values {
    const double* value;
    const double* slope;  // unused if discrete
  };
  virtual ~Increasing() = default;
  // Row i's function at points[i], for every row. A finished row gets NaN, which is cheap to evaluate.
  virtual Values evaluate(const double* points) = 0;
};

// For each of n <= kMaxRoots rows, the least t in [lower, upper] with h(t) >= 0; an integer if `discrete`.
void find_roots(Increasing& h, const double* lower, const double* upper, const double* guess, bool discrete,
                double* roots, int n);

}  // namespace wilks::calculus
