// Forward differentiation. Each rule yields graph operations, so higher orders come by repeating it.
#pragma once

#include "graph/expr.hpp"

namespace wilks::graph {

class Hoister;

// The derivative along one direction. It remembers its results, so expressions share their terms.
class Derivative {
 public:
  // The direction moves `leaf` at the rate `rate`, which may itself depend on the leaf: with the leaf as its
  // own rate, derivatives are with respect to its logarithm. Sums go through `hoister` if there is one.
  Derivative(Expr leaf, Expr rate, Hoister* hoister = nullptr);

  Expr operator()(Expr f);

 private:
  bool moves(Id id) const { return (graph_[id].varies & varies_) != 0; }
  Expr d(Expr x) const;
  Expr d_log(Expr x, int depth = 0) const;
  Expr rule(Expr f);
  Expr product_rule(Expr f) const;
  Expr quotient_rule(Expr f) const;
  Expr power_rule(Expr f) const;
  Expr jet_rule(Expr f) const;
  Expr integral_rule(Expr f) const;
  Expr root_rule(Expr f) const;

  Graph& graph_;
  unsigned varies_;
  Hoister* hoister_;
  std::unordered_map<Id, Id> known_;
};

}  // namespace wilks::graph
