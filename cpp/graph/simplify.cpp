// Local rewriting as nodes are made: identities, and the stable forms of what users write naively.
#include <cmath>
#include <optional>

#include "graph/expr.hpp"

namespace wilks::graph {
namespace {

using Rewrite = std::optional<Expr>;

std::optional<double> fold(Op op, double a, double b) {
  switch (op) {
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return a / b;
    case Op::negative:
      return -a;
    case Op::less:
      return a < b;
    case Op::less_equal:
      return a <= b;
    case Op::equal:
      return a == b;
    case Op::not_equal:
      return a != b;
    default:
      return {};
  }
}

bool is_negated(Expr x) { return x.op() == Op::negative; }
bool is_finite_constant(Expr x) { return x.op() == Op::constant && std::isfinite(x.node().value); }

Rewrite simplify_add(Expr a, Expr b) {
  if (a.is(0)) return b;
  if (b.is(0)) return a;
  if (is_negated(b)) return a - b.arg(0);
  if (is_negated(a)) return b - a.arg(0);
  if (a.is(1) && b.op() == Op::expm1) return exp(b.arg(0));
  if (b.is(1) && a.op() == Op::expm1) return exp(a.arg(0));
  return {};
}

Rewrite simplify_subtract(Expr a, Expr b) {
  if (b.is(0)) return a;
  if (a.is(0)) return -b;
  if (is_negated(b)) return a + b.arg(0);
  if (a.is(1) && (b.op() == Op::expit || b.op() == Op::ndtr)) return apply(b.op(), -b.arg(0));
  if (a.is(1) && b.op() == Op::exp) return -apply(Op::expm1, b.arg(0));
  if (b.is(1) && a.op() == Op::exp) return apply(Op::expm1, a.arg(0));
  return {};
}

Rewrite simplify_multiply(Expr a, Expr b) {
  for (const auto& [x, y] : {std::pair{a, b}, std::pair{b, a}}) {
    if (x.is(0)) return x;
    if (x.is(1)) return y;
    if (x.is(-1)) return -y;
    if (is_negated(x)) return -(x.arg(0) * y);
  }
  return {};
}

Rewrite simplify_divide(Expr a, Expr b) {
  if (a.is(0) || b.is(1)) return a;
  if (is_negated(a)) return -(a.arg(0) / b);
  if (is_negated(b)) return -(a / b.arg(0));
  if (a == b) return a.number(1);
  if (a.op() == Op::multiply && a.arg(0) == b) return a.arg(1);
  if (a.op() == Op::multiply && a.arg(1) == b) return a.arg(0);
  // Box and Cox's (y^b - 1) / b, whose derivatives would cancel near b = 0.
  if (a.op() == Op::expm1 && a.arg(0).op() == Op::multiply) {
    const Expr power = a.arg(0);
    if (power.arg(0) == b || power.arg(1) == b) return power / b * apply(Op::expm1_ratio, power);
  }
  return {};
}

Rewrite simplify_log(Expr x) {
  const auto either_is = [&](Op op) { return x.arg(0).op() == op || x.arg(1).op() == op; };
  switch (x.op()) {
    case Op::exp:
      return x.arg(0);
    case Op::expit:
      return -apply(Op::softplus, -x.arg(0));
    case Op::ndtr:
      return apply(Op::log_ndtr, x.arg(0));
    case Op::negative:
      return x.arg(0).op() == Op::expm1 ? Rewrite(apply(Op::log1mexp, x.arg(0).arg(0))) : Rewrite();
    case Op::add:
      if (x.arg(0).is(1)) return apply(Op::log1p, x.arg(1));
      if (x.arg(1).is(1)) return apply(Op::log1p, x.arg(0));
      return {};
    case Op::subtract:
      return x.arg(0).is(1) ? Rewrite(apply(Op::log1p, -x.arg(1))) : Rewrite();
    case Op::multiply:
      return either_is(Op::exp) ? Rewrite(log(x.arg(0)) + log(x.arg(1))) : Rewrite();
    case Op::divide:
      return either_is(Op::exp) ? Rewrite(log(x.arg(0)) - log(x.arg(1))) : Rewrite();
    default:
      return {};
  }
}

Rewrite simplify_log1p(Expr x) {
  if (x.op() == Op::exp) return apply(Op::softplus, x.arg(0));
  if (x.op() == Op::expm1) return x.arg(0);
  if (!is_negated(x)) return {};
  const Op inner = x.arg(0).op();
  if (inner == Op::exp || inner == Op::expit || inner == Op::ndtr) return log(1 - x.arg(0));
  return {};
}

Rewrite simplify_power(Expr base, Expr exponent) {
  if (exponent.is(0)) return base.number(1);
  if (exponent.is(1)) return base;
  if (exponent.is(0.5)) return sqrt(base);
  if (exponent.is(2)) return base * base;
  if (exponent.is(3)) return base * base * base;
  if (exponent.is(4)) return (base * base) * (base * base);
  for (double known : {0.5, 1., 2., 3., 4.}) {
    if (exponent.is(-known)) return 1 / apply(Op::power, base, base.number(known));
  }
  // The derivatives need the logarithm too.
  if (base.node().positive && exponent.op() != Op::constant) return exp(exponent * log(base));
  return {};
}

Rewrite simplify(Op op, Expr a, Expr b, Expr c) {
  switch (op) {
    case Op::add:
      return simplify_add(a, b);
    case Op::subtract:
      return simplify_subtract(a, b);
    case Op::multiply:
      return simplify_multiply(a, b);
    case Op::divide:
      return simplify_divide(a, b);
    case Op::negative:
      return is_negated(a) ? Rewrite(a.arg(0)) : Rewrite();
    case Op::guarded_multiply:
      return a.op() == Op::constant || is_finite_constant(b) ? Rewrite(a * b) : Rewrite();
    case Op::abs:
      return a.node().positive ? Rewrite(a) : Rewrite();
    case Op::less:
      return a.is(0) && b.node().positive ? Rewrite(a.number(1)) : Rewrite();
    case Op::where:
      if (a.op() == Op::constant) return a.is(0) ? c : b;
      return b == c ? Rewrite(b) : Rewrite();
    case Op::log:
      return a.is(1) ? a.number(0) : simplify_log(a);
    case Op::log1p:
      return simplify_log1p(a);
    case Op::power:
      return simplify_power(a, b);
    case Op::sum:
      return a.node().on_rows() || a.is(1) ? Rewrite() : Rewrite(a * apply(Op::sum, a.number(1)));
    case Op::min:
    case Op::max:
    case Op::quantile:
      return a.node().on_rows() ? Rewrite() : Rewrite(a);
    default:
      return {};
  }
}

// Rewrites make nodes in turn, as the log of a product does. A long chain of them would exhaust the stack.
class Nesting {
 public:
  Nesting() { ++depth_; }
  ~Nesting() { --depth_; }
  bool is_shallow() const { return depth_ <= 250; }

 private:
  static inline thread_local int depth_ = 0;
};

}  // namespace

Id make(Graph& graph, Term term) {
  const auto arg = [&](int k) { return Expr{&graph, term.args[k]}; };
  const auto is_constant = [&](Id id) { return id == kNone || graph[id].op == Op::constant; };
  if (term.kind() == OpKind::map && std::ranges::all_of(term.args, is_constant)) {
    const double second = term.arity() > 1 ? graph[term.args[1]].value : 0;
    if (const auto value = fold(term.op, graph[term.args[0]].value, second)) {
      return constant(graph, *value + 0.0).id;  // adding 0 turns -0 into 0
    }
  }
  if (term.op == Op::expectation && arg(3).is(0)) return term.args[3];
  if (const Nesting nesting; nesting.is_shallow()) {
    if (const Rewrite simpler = simplify(term.op, arg(0), arg(1), arg(2))) return simpler->id;
  }
  if ((term.op == Op::add || term.op == Op::multiply) && term.args[0] > term.args[1]) {
    std::swap(term.args[0], term.args[1]);
  }
  return graph.intern(term);
}

Expr substitute(Expr body, int level, Expr value) {
  Graph& graph = *body.graph;
  const auto mentions = [&](Id id) { return (graph[id].varies & on_variable(level)) != 0; };
  if (!mentions(body.id)) return body;
  std::unordered_map<Id, Id> replaced;
  for (Id id :
       reachable(graph, {&body.id, 1}, [&](Id user, int k) { return mentions(graph[user].args[k]); })) {
    Term term = graph[id];
    for (int k = 0; k < term.arity(); ++k) {
      if (mentions(term.args[k])) term.args[k] = replaced.at(term.args[k]);
    }
    replaced[id] = term.op == Op::variable ? value.id : make(graph, term);
  }
  return {&graph, replaced.at(body.id)};
}

}  // namespace wilks::graph
