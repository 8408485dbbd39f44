// A node with its graph, so that rules read as formulas.
#pragma once

#include "graph/graph.hpp"

namespace wilks::graph {

// The node for a term, simplified. No rule makes a result less accurate.
Id make(Graph& graph, Term term);

struct Expr {
  Graph* graph;
  Id id;

  // A copy: the graph's storage moves as it grows.
  Node node() const { return (*graph)[id]; }
  Op op() const { return (*graph)[id].op; }
  Expr arg(int k) const { return {graph, (*graph)[id].args[k]}; }
  bool is(double number) const { return op() == Op::constant && (*graph)[id].value == number; }
  Expr number(double value) const { return {graph, graph->intern({.value = value})}; }
  bool operator==(const Expr&) const = default;
};

inline Expr constant(Graph& graph, double value) { return Expr{&graph, kNone}.number(value); }

inline Expr leaf(Graph& graph, Op op, int index, bool positive = false) {
  return {&graph, graph.intern({.op = op, .index = index, .flag = positive})};
}

// An operation with the index and flag of `model`.
template <class... Rest>
Expr apply_like(const Term& model, Op op, Expr first, Rest... rest) {
  Term term{.op = op, .index = model.index, .flag = model.flag};
  int k = 0;
  for (Id id : {first.id, rest.id...}) term.args[k++] = id;
  return {first.graph, make(*first.graph, term)};
}

template <class... Rest>
Expr apply(Op op, Expr first, Rest... rest) {
  return apply_like({}, op, first, rest...);
}

inline Expr operator-(Expr a) { return apply(Op::negative, a); }
inline Expr operator+(Expr a, Expr b) { return apply(Op::add, a, b); }
inline Expr operator-(Expr a, Expr b) { return apply(Op::subtract, a, b); }
inline Expr operator*(Expr a, Expr b) { return apply(Op::multiply, a, b); }
inline Expr operator/(Expr a, Expr b) { return apply(Op::divide, a, b); }
inline Expr operator+(double a, Expr b) { return b.number(a) + b; }
inline Expr operator-(double a, Expr b) { return b.number(a) - b; }
inline Expr operator*(double a, Expr b) { return b.number(a) * b; }
inline Expr operator/(double a, Expr b) { return b.number(a) / b; }
inline Expr operator-(Expr a, double b) { return a - a.number(b); }

inline Expr exp(Expr x) { return apply(Op::exp, x); }
inline Expr log(Expr x) { return apply(Op::log, x); }
inline Expr sqrt(Expr x) { return apply(Op::sqrt, x); }
inline Expr expit(Expr x) { return apply(Op::expit, x); }
inline Expr less(Expr a, Expr b) { return apply(Op::less, a, b); }
inline Expr where(Expr condition, Expr a, Expr b) { return apply(Op::where, condition, a, b); }
inline Expr guarded(Expr guard, Expr x) { return apply(Op::guarded_multiply, guard, x); }

// `body` with `value` in place of the variable of a level.
Expr substitute(Expr body, int level, Expr value);

}  // namespace wilks::graph
