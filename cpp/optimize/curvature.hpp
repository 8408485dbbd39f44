// Minus the Hessian, factorised. Everything here is free of the coordinates' units.
#pragma once

#include <vector>

#include "optimize/elimination.hpp"

namespace wilks::optimize {

class Curvature {
 public:
  // By Cholesky if that works. Otherwise eigenvalues count by their size, so that solutions still lead
  // uphill.
  void factor(const Evaluation& at, double observations);

  bool is_definite() const { return definite_; }

  // The least pivot relative to its diagonal, or if not definite, the least eigenvalue at a unit diagonal.
  double weakest() const { return weakest_; }

  // The Cholesky pivots, if definite.
  const Vector& pivots() const { return pivots_; }

  void solve_in_place(Vector& v) const;
  void invert(Matrix& out) const;

  // The direction of the least eigenvalue, one standard error long if that is -1. Only if not definite.
  Vector weakest_direction() const;

  // The coordinates that take part in directions without curvature.
  static std::vector<int> undetermined(const Evaluation& at, double observations);

  // Those directions, as columns.
  static Matrix flat_directions(const Evaluation& at, double observations);

 private:
  void decompose(const Evaluation& at, double observations);
  void solve_remainder(Vector& v) const;
  Vector direction(Eigen::Index eigenvalue) const;

  bool definite_ = false;
  double weakest_ = 0;
  Elimination elimination_;  // what follows is of the coordinates that it keeps
  Matrix lower_, eigenvectors_;
  Vector pivots_, scale_, eigenvalues_;
};

}  // namespace wilks::optimize
