// A factor with thousands of levels gives the Hessian a large diagonal block. Eliminating it leaves a small
// dense system, its Schur complement.
#pragma once

#include <vector>

#include "optimize/objective.hpp"

namespace wilks::optimize {

class Elimination {
 public:
  // Writes what remains of minus the Hessian: all of it, unless many coordinates can be eliminated.
  void reduce(const Matrix& hessian, Matrix& remainder);

  bool is_empty() const { return eliminated_.empty(); }
  int kept(int k) const { return is_empty() ? k : kept_[k]; }

  // The curvatures of the eliminated coordinates.
  const Vector& diagonal() const { return diagonal_; }

  // The right-hand side of the remaining system.
  Vector condense(const Vector& whole) const;

  // Replaces a right-hand side by the solution, given that of the remaining system.
  void complete(const Vector& solved, Vector& whole) const;

  // The whole inverse from that of the remainder.
  void complete_inverse(const Matrix& inverse, Matrix& whole) const;

 private:
  void choose(const Matrix& hessian);

  std::vector<int> eliminated_, kept_;
  Vector diagonal_;
  Matrix coupling_;  // how the eliminated coordinates follow the kept ones
};

}  // namespace wilks::optimize
