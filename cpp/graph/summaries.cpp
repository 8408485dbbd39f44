#include "graph/summaries.hpp"

namespace wilks::graph {
namespace {

Expr spread_of(Expr x) {
  // The extremes of a logarithm need none to be taken row by row.
  const bool is_log = x.op() == Op::log && x.arg(0).node().positive;
  const auto extreme = [&](Op op) { return is_log ? log(apply(op, x.arg(0))) : apply(op, x); };
  const Expr greatest = extreme(Op::max), range = greatest - extreme(Op::min);
  return where(range, range, x.number(1));
}

}  // namespace

Expr total_weight(Graph& graph) { return apply(Op::sum, constant(graph, 1)); }

Expr mean(Expr x) { return x.node().on_rows() ? apply(Op::sum, x) / total_weight(*x.graph) : x; }

CentredSums::CentredSums(Expr x) : centre(mean(x)), spread(spread_of(x)) {
  const Expr t = (x - centre) / spread;
  first = apply(Op::sum, t);
  second = apply(Op::sum, t * t);
}

Expr standard_deviation(Expr x) {
  const CentredSums sums(x);
  const Expr weight = total_weight(*x.graph);
  const Expr shift = sums.first / weight;
  return sums.spread * sqrt(apply(Op::maximum, sums.second / weight - shift * shift, x.number(0)));
}

Expr any(Expr condition) {
  const Op op = condition.op();
  if (condition.node().on_rows() && info(op).arity == 2) {
    const Expr a = condition.arg(0), b = condition.arg(1);
    if (op == Op::not_equal && a == b) return apply(op, apply(Op::sum, a), apply(Op::sum, a));
    const bool ordered = op == Op::less || op == Op::less_equal;
    if (ordered && (a.node().is_scalar() || b.node().is_scalar())) {
      return apply(op, apply(Op::min, a), apply(Op::max, b));
    }
  }
  return apply(Op::max, condition);
}

}  // namespace wilks::graph
