// The empirical log-likelihood ratio at one theta: minus the greatest sum of log(1 + multipliers' g).
#pragma once

#include "empirical/equations.hpp"
#include "engine/evaluator.hpp"
#include "optimize/objective.hpp"

namespace wilks::empirical {

using optimize::Matrix;
using optimize::Vector;

// Of each equation over the rows.
struct Moments {
  Vector mean, least, greatest;
  Matrix slopes;  // the means of the derivatives by theta

  Vector sizes() const;  // above zero
  bool is_finite() const { return mean.allFinite() && slopes.allFinite(); }
};

struct Point {
  Vector x;                 // theta in its units
  optimize::Evaluation at;  // the value is -inf unless zero lies inside the convex hull of the rows' g
  Vector multipliers;
  Matrix drift;        // their derivatives by x
  Matrix basis;        // upper triangular, and such that the Hessian in the multipliers is minus the identity
  int redundant = -1;  // an equation that is a combination of earlier ones, if any

  bool is_possible() const { return at.is_finite(optimize::Order::hessian); }
};

// A table, whose weights are frequencies above zero.
struct Sample {
  explicit Sample(engine::Table rows);

  engine::Table table;
  double total, lightest = 1;  // of the weights; the second is at most 1
};

// For one thread at a time. The equations and the sample must outlive it.
class Dual {
 public:
  Dual(const Equations& equations, const Sample& sample, int threads, const Vector& units);

  const Equations& equations() const { return equations_; }
  double rows() const { return rows_; }

  Moments moments(const Vector& x);

  // `near`, if it is possible, saves passes.
  Point solve(const Vector& x, const Point& near);

  void weights(const Point& point, double* out);

 private:
  struct Trial {
    double value, least, cancellation;
    Matrix gram;  // the lower triangle, of the row outputs and a column of ones
  };

  void set(const Vector& x, const Vector& multipliers);
  Matrix run(Equations::Plan plan, const Point& point, const Vector& multipliers, double* scalars);
  Trial attempt(const Point& point, const Vector& multipliers);
  bool climb(Point& point, Trial trial, bool is_cold);
  void differentiate(Point& point);

  const Equations& equations_;
  engine::Evaluator evaluator_;
  engine::Chunks chunks_;
  std::vector<std::unique_ptr<engine::Registers>> scratch_;  // for each seat
  Vector units_;
  double rows_, lightest_;
};

}  // namespace wilks::empirical
