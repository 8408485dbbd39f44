// Summaries of data. Starting rules and centred likelihoods build them here alike, and so share the sums.
#pragma once

#include "graph/expr.hpp"

namespace wilks::graph {

Expr total_weight(Graph& graph);
Expr mean(Expr x);
Expr standard_deviation(Expr x);  // with the divisor n

// Sums of powers of t = (x - centre) / spread, which neither cancel nor overflow.
struct CentredSums {
  explicit CentredSums(Expr x);
  Expr centre, spread, first, second;
};

// Whether a condition holds for any row. A comparison with a number needs only the extremes.
Expr any(Expr condition);

}  // namespace wilks::graph
