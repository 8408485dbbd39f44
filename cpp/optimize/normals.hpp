// The gradients of some constraints, which may depend on each other, in coordinates of equal length.
#pragma once

#include <vector>

#include "optimize/objective.hpp"

namespace wilks::optimize {

class Normals {
 public:
  Normals() = default;
  explicit Normals(Matrix columns);

  int rank() const { return static_cast<int>(singular_.size()); }

  // Orthonormal, and spans the gradients.
  const Matrix& basis() const { return left_; }

  // The shortest step that changes the constraints by `change`, or as nearly so as any.
  Vector step(const Vector& change) const;

  // That step as a combination of the gradients. What no step can change is passed through, so that
  // multipliers still shift between dependent constraints.
  Vector coefficients(const Vector& change) const;

  // The constraints whose gradients are combinations of the others, or zero.
  std::vector<int> dependent() const;

 private:
  Vector lengths_, singular_;
  Matrix left_, right_;
};

}  // namespace wilks::optimize
