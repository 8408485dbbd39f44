// Functions of the reported estimates, and their derivatives by a likelihood's coordinates.
#pragma once

#include "engine/evaluator.hpp"
#include "likelihood/likelihood.hpp"

namespace wilks::estimate {

using optimize::Matrix;
using optimize::Vector;

// Compiled, with the derivatives that are not zero. Estimate k is the graph's parameter k.
class Derived {
 public:
  Derived(graph::Graph graph, const std::vector<graph::Id>& values, int estimates);

  int size() const { return size_; }

  // Whether value j has a derivative that is not zero everywhere.
  bool varies(int j) const;

  bool is_linear() const { return curvatures_.empty(); }

 private:
  friend class DerivedEvaluator;

  // The derivative of a value by one estimate, or by two with second <= first. Like entries add up.
  struct Entry {
    int value, first, second;
  };

  int size_, estimates_;
  std::vector<Entry> slopes_, curvatures_;
  std::unique_ptr<engine::Program> program_;  // a plan for each Order
};

// Belongs to one thread.
class DerivedEvaluator {
 public:
  DerivedEvaluator(const Derived& derived, likelihood::Likelihood& likelihood);
  DerivedEvaluator(const DerivedEvaluator&) = delete;

  Vector values_at(const double* estimates);

  // Finds the values, and beyond Order::value their Jacobian and rounding.
  void move_to(const Vector& x, optimize::Order order);

  const Vector& values() const { return values_; }
  const Matrix& jacobian() const { return jacobian_; }
  const Vector& rounding() const { return rounding_; }

  // Adds the Hessian of weights' * values at the last x. `typical` holds a large change of each coordinate.
  void add_curvature(const Vector& weights, const Vector& typical, Matrix& hessian);

  // How far its diagonal may be off.
  const Vector& curvature_errors() const { return curvature_errors_; }

 private:
  Vector run(optimize::Order order, const double* estimates);
  void add_curvature_of_report(const Vector& weights, const Vector& typical, Matrix& hessian);

  const Derived& derived_;
  likelihood::Likelihood& likelihood_;
  engine::Table no_rows_;
  engine::Evaluator evaluator_;
  Vector x_, estimates_, values_, slopes_, rounding_, curvature_errors_;
  Matrix report_jacobian_, jacobian_;
};

}  // namespace wilks::estimate
