// A space that grows by one direction at a time.
#pragma once

#include <vector>

#include "optimize/objective.hpp"

namespace wilks::inference {

class Span {
 public:
  // What is left of a vector outside the space. A second sweep removes the rounding of the first.
  optimize::Vector rest(optimize::Vector vector) const {
    for (int sweep = 0; sweep < 2; ++sweep) {
      for (const optimize::Vector& unit : basis_) vector -= unit.dot(vector) * unit;
    }
    return vector;
  }

  // Returns the new unit direction, or null if the vector lay in the space already.
  const optimize::Vector* add(const optimize::Vector& vector) {
    const optimize::Vector left = rest(vector);
    const double length = left.stableNorm();
    return length > 1e-9 * vector.stableNorm() ? &basis_.emplace_back(left / length) : nullptr;
  }

 private:
  std::vector<optimize::Vector> basis_;
};

}  // namespace wilks::inference
