// Turns a sum over rows into few cheap sums: factors of parameters alone move out of them, like terms
// merge, and where every term allows it the data are reduced to centred sufficient statistics.
#pragma once

#include <map>

#include "graph/expr.hpp"

namespace wilks::graph {

class Hoister {
 public:
  explicit Hoister(Graph& graph) : graph_(graph) {}

  // The sum over rows of a formula. Its inner differences, such as y - mu, stay as they were written.
  Expr sum_of_formula(Expr f);

  // The sum over rows of a derivative of the formula's terms.
  Expr sum_of_derivative(Expr df);

 private:
  using Monomial = std::vector<Id>;           // sorted factors that vary with the rows
  using Polynomial = std::map<Monomial, Id>;  // with coefficients that do not

  Expr at(Id id) const { return {&graph_, id}; }
  std::map<Id, Id> linear_terms(Expr f) const;
  bool can_open(Id id) const;
  const Polynomial& expand(Expr f);
  Polynomial expand_node(Expr f) const;
  Polynomial multiply(Expr a, Expr b) const;
  void add_to(Polynomial& total, const Polynomial& terms, Expr factor) const;
  Expr product(const Monomial& factors);
  Expr sum(const Monomial& factors);

  Graph& graph_;
  std::unordered_set<Id> written_;  // the nodes inside the formula's terms
  std::unordered_map<Id, Polynomial> expansions_;
  std::map<Monomial, Id> products_;
};

}  // namespace wilks::graph
