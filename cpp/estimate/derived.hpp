// Functions of the reported estimates, and their derivatives by a likelihood's coordinates.
#pragma once

#include "engine/evaluator.hpp"
#include "likelihood/likelihood.hpp"

namespace wilks::estimate {

using optimize::Matrix;
using optimize::Vector;

// Values of a graph whose parameter k is estimate k. Any further ones are the likelihood's own parameters.
struct Formulas {
  graph::Graph graph;
  std::vector<graph::Id> values;

  // Adds values of another graph, with only the nodes that they need.
  void append(const graph::Graph& other, std::span<const graph::Id> its_values);
};

// Compiled, with the derivatives that are not zero.
class Derived {
 public:
  Derived(const graph::Graph& graph, std::span<const graph::Id> values, int estimates);

  // The same, with other values for the graph's settings, which are zero at first. Nothing is compiled anew.
  Derived with_settings(std::vector<double> settings) const;

  int size() const { return static_cast<int>(formulas_.values.size()); }
  int estimates() const { return estimates_; }
  const Formulas& formulas() const { return formulas_; }
  bool reads_parameters() const { return reads_parameters_; }

  // The values at a point, and their Jacobian by its entries.
  Vector values_at(const Vector& inputs, Matrix& jacobian) const;

  // Whether value j has a derivative that is not zero everywhere.
  bool varies(int j) const;

  bool is_linear() const { return curvatures_.empty(); }

 private:
  friend class DerivedEvaluator;

  // The derivative of a value by one estimate, or by two with second <= first. Like entries add up.
  struct Entry {
    int value, first, second;
  };

  Formulas formulas_;
  int estimates_;
  bool reads_parameters_ = false;
  std::vector<Entry> slopes_, curvatures_;
  std::vector<double> settings_;
  std::shared_ptr<const engine::Program> program_;  // a plan for each Order
};

// An estimate that is an angle, and is reported within one turn. Unwrapped, it is a parameter plus an offset.
struct Angle {
  int estimate, coordinate;
  double offset;
};

// Belongs to one thread, and keeps its storage between points.
class DerivedEvaluator {
 public:
  DerivedEvaluator(const Derived& derived, likelihood::Likelihood& likelihood);
  DerivedEvaluator(const DerivedEvaluator&) = delete;

  const Derived& derived() const { return derived_; }

  // The angles are then read unwrapped, so that the values do not jump.
  void attach(likelihood::Likelihood& likelihood, const std::vector<Angle>& angles) {
    likelihood_ = &likelihood, angles_ = angles;
  }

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
  void run(optimize::Order order, const double* inputs, Vector& outputs);
  void read_inputs(const Vector& x, Vector& inputs, Matrix* jacobian);
  void pull_back(const Matrix& jacobian, Vector& gradient) const;
  void add_curvature_of_report(const Vector& weights, const Vector& typical, Matrix& hessian);
  void difference_report(const Vector& typical, Matrix& hessian);

  const Derived& derived_;
  likelihood::Likelihood* likelihood_;
  std::vector<Angle> angles_;
  engine::Table no_rows_;
  engine::Evaluator evaluator_;
  Vector x_, estimates_, values_, slopes_, rounding_, curvature_errors_;
  Matrix report_jacobian_, jacobian_;

  // Scratch.
  Vector curvatures_, by_input_, moved_x_, moved_inputs_, centre_, ahead_, behind_;
  Matrix magnitude_, half_, moved_jacobian_;
  std::vector<int> curved_;
};

}  // namespace wilks::estimate
