#include "graph/hoist.hpp"

#include <iterator>
#include <optional>

#include "graph/summaries.hpp"

namespace wilks::graph {
namespace {

// Past these, expanding costs more than it saves.
constexpr std::size_t kMaxTerms = 16;
constexpr std::size_t kMaxDegree = 8;

// An affine node, seen around the mean of the data x in it.
struct Line {
  Expr x, at_mean, slope;
  bool through_origin = true;
};

Line as_line(Expr f) {
  std::vector<Expr> chain;
  for (; !f.node().is_data(); f = f.arg(f.arg(0).node().on_rows() ? 0 : 1)) chain.push_back(f);
  Line line{f, mean(f), f.number(1)};
  for (auto step = chain.rbegin(); step != chain.rend(); ++step) {
    const int k = step->arg(0).node().on_rows() ? 0 : 1;
    const auto with = [&](Expr operand) {
      Term term = step->node();
      term.args[k] = operand.id;
      return Expr{f.graph, make(*f.graph, term)};
    };
    const bool shifts = step->op() == Op::add || step->op() == Op::subtract;
    line.at_mean = with(line.at_mean);
    line.slope = !shifts ? with(line.slope) : step->op() == Op::subtract && k == 1 ? -line.slope : line.slope;
    line.through_origin &= !shifts;
  }
  return line;
}

Expr sum_of_line(Expr f) {
  const Line line = as_line(f);
  const CentredSums sums(line.x);
  return total_weight(*f.graph) * line.at_mean + line.slope * sums.spread * sums.first;
}

std::optional<Expr> sum_of_two_lines(Expr f, Expr g) {
  const Line a = as_line(f), b = as_line(g);
  if (a.x != b.x) return {};
  const CentredSums sums(a.x);
  const Expr a_step = a.slope * sums.spread, b_step = b.slope * sums.spread;
  return total_weight(*f.graph) * (a.at_mean * b.at_mean) +
         (a.at_mean * b_step + b.at_mean * a_step) * sums.first + (a_step * b_step) * sums.second;
}

// The sum of t - 1 - log t, for t = x over its mean.
Expr sum_of_log_gaps(Expr x) { return apply(Op::sum, apply(Op::deviance, x.number(1), x / mean(x))); }

// The deviance is a Bregman divergence: it splits at the mean, as a square does.
std::optional<Expr> sum_of_deviance(Expr f) {
  const Expr x = f.arg(0), m = f.arg(1), weight = total_weight(*f.graph);
  const auto deviance = [](Expr a, Expr b) { return apply(Op::deviance, a, b); };
  if (x.node().is_data() && m.node().is_scalar()) {
    return apply(Op::sum, deviance(x, mean(x))) + weight * deviance(mean(x), m);
  }
  if (!x.node().is_scalar() || !m.node().affine) return {};
  const Line line = as_line(m);
  if (!line.through_origin) return {};
  return x * sum_of_log_gaps(line.x) + weight * deviance(x, line.at_mean);
}

// The sum of a product of factors from sums of the data alone, if there is a way.
std::optional<Expr> from_statistics(Graph& graph, const std::vector<Id>& factors) {
  const Expr f{&graph, factors.front()}, g{&graph, factors.back()};
  if (factors.size() == 2 && f.node().affine && g.node().affine) return sum_of_two_lines(f, g);
  if (factors.size() != 1) return {};
  if (f.node().affine) return sum_of_line(f);
  if (f.op() == Op::deviance) return sum_of_deviance(f);
  if (f.op() == Op::log && f.arg(0).node().affine) {
    const Line line = as_line(f.arg(0));
    if (!line.through_origin || !line.x.node().positive) return {};
    return apply(Op::sum, log(line.x / mean(line.x))) + total_weight(graph) * log(line.at_mean);
  }
  return {};
}

// The sum of log x comes free where another term already needs the deviance of a multiple of x.
template <class Polynomial>
std::optional<Expr> from_log_gaps(Expr term, const Polynomial& others) {
  for (const auto& [factors, coefficient] : others) {
    const Expr other{term.graph, factors.size() == 1 ? factors[0] : term.id};
    if (other.op() != Op::deviance || !other.arg(0).node().is_scalar() || !other.arg(1).node().affine)
      continue;
    const Expr x = as_line(other.arg(1)).x;
    if (log(x) == term) return total_weight(*term.graph) * log(mean(x)) - sum_of_log_gaps(x);
  }
  return {};
}

// A difference of exact numbers is exact, so summing its two sides apart would lose digits.
bool is_residual(Expr f) {
  return f.node().affine && (f.arg(0).op() == Op::column || f.arg(1).op() == Op::column);
}

}  // namespace

// f as a sum of nodes times factors that do not vary with the rows.
std::map<Id, Id> Hoister::linear_terms(Expr f) const {
  std::map<Id, Id> pending{{f.id, f.number(1).id}}, terms;
  const auto push = [&](Expr node, Expr factor) {
    const auto [place, fresh] = pending.try_emplace(node.id, factor.id);
    if (!fresh) place->second = (at(place->second) + factor).id;
  };
  while (!pending.empty()) {
    const auto last = pending.extract(std::prev(pending.end()));
    const Expr node = at(last.key()), factor = at(last.mapped());
    const Op op = node.node().on_rows() ? node.op() : Op::constant;
    const auto is_scalar = [&](int k) { return node.arg(k).node().is_scalar(); };
    if ((op == Op::add || op == Op::subtract) && !is_residual(node)) {
      push(node.arg(0), factor);
      push(node.arg(1), op == Op::add ? factor : -factor);
    } else if (op == Op::negative) {
      push(node.arg(0), -factor);
    } else if (op == Op::multiply && (is_scalar(0) || is_scalar(1))) {
      push(node.arg(is_scalar(0) ? 1 : 0), factor * node.arg(is_scalar(0) ? 0 : 1));
    } else if (op == Op::divide && is_scalar(1)) {
      push(node.arg(0), factor / node.arg(1));
    } else {
      terms.emplace(node.id, factor.id);
    }
  }
  return terms;
}

// What the formula standardised, subtracted or divided stays whole: opened, it would overflow or cancel.
bool Hoister::can_open(Id id) const {
  const Node& node = graph_[id];
  const bool written = written_.contains(id);
  if (!node.on_rows() || (written && node.affine)) return false;
  switch (node.op) {
    case Op::add:
    case Op::subtract:
      return !written;
    case Op::divide:
      if (written && graph_[node.args[0]].op == Op::subtract) return false;  // a standardised residual
      return graph_[node.args[1]].is_scalar() || (!written && !at(node.args[0]).is(1));
    default:
      return node.op == Op::multiply || node.op == Op::negative;
  }
}

void Hoister::add_to(Polynomial& total, const Polynomial& terms, Expr factor) const {
  for (const auto& [monomial, coefficient] : terms) {
    const Expr term = at(coefficient) * factor;
    const auto [place, fresh] = total.try_emplace(monomial, term.id);
    if (!fresh) place->second = (at(place->second) + term).id;
    if (at(place->second).is(0)) total.erase(place);
  }
}

// Two sums are never multiplied out, which would square their cancellation.
Hoister::Polynomial Hoister::multiply(Expr a, Expr b) const {
  const auto whole = [](Expr x) { return Polynomial{{{x.id}, x.number(1).id}}; };
  const auto terms_of = [&](Expr x) { return expansions_.contains(x.id) ? expansions_.at(x.id) : whole(x); };
  Polynomial left = terms_of(a), right = terms_of(b), result;
  if (left.size() > 1 && right.size() > 1) left = whole(a), right = whole(b);
  for (const auto& [first, first_coefficient] : left) {
    for (const auto& [second, second_coefficient] : right) {
      Monomial merged;
      std::ranges::merge(first, second, std::back_inserter(merged));
      result.emplace(merged, (at(first_coefficient) * at(second_coefficient)).id);
    }
  }
  return result;
}

Hoister::Polynomial Hoister::expand_node(Expr f) const {
  const Expr one = f.number(1);
  if (!f.node().on_rows()) return {{{}, f.id}};
  const Polynomial whole{{{f.id}, one.id}};
  if (!can_open(f.id)) return whole;

  Polynomial result;
  const Expr a = f.arg(0), b = f.arg(1);
  if (f.op() == Op::multiply) {
    result = multiply(a, b);
  } else if (f.op() == Op::divide && b.node().on_rows()) {
    result = multiply(a, 1 / b);
  } else if (f.op() == Op::divide) {
    result = expansions_.at(a.id);
    for (auto& term : result) term.second = (at(term.second) / b).id;
  } else {
    add_to(result, expansions_.at(a.id), f.op() == Op::negative ? -one : one);
    if (f.op() != Op::negative) add_to(result, expansions_.at(b.id), f.op() == Op::add ? one : -one);
  }
  const auto too_high = [](const auto& term) { return term.first.size() > kMaxDegree; };
  return result.size() > kMaxTerms || std::ranges::any_of(result, too_high) ? whole : result;
}

const Hoister::Polynomial& Hoister::expand(Expr f) {
  const auto follow = [&](Id id, int) { return can_open(id) && !expansions_.contains(id); };
  for (Id id : reachable(graph_, {&f.id, 1}, follow)) {
    if (!expansions_.contains(id)) expansions_.emplace(id, expand_node(at(id)));
  }
  return expansions_.at(f.id);
}

// Builds a product from the longest one that exists already.
Expr Hoister::product(const Monomial& factors) {
  if (factors.empty()) return constant(graph_, 1);
  if (factors.size() == 1) return at(factors[0]);
  if (const auto found = products_.find(factors); found != products_.end()) return at(found->second);
  Monomial head{factors[0]}, tail(factors.begin() + 1, factors.end());
  std::size_t best = 0;
  for (unsigned subset = 1; subset + 1 < 1u << factors.size(); ++subset) {
    Monomial in, out;
    for (std::size_t k = 0; k < factors.size(); ++k) (subset >> k & 1 ? in : out).push_back(factors[k]);
    if (!products_.contains(in)) continue;
    const std::size_t covered = in.size() + (out.size() == 1 || products_.contains(out) ? out.size() : 0);
    if (covered > best) best = covered, head = in, tail = out;
  }
  const Expr first = product(head);
  return at(products_[factors] = (first * product(tail)).id);
}

Expr Hoister::sum(const Monomial& factors) {
  const Expr f = product(factors);
  if (f.op() == Op::guarded_multiply && f.arg(0).node().is_data() && f.arg(1).node().is_scalar()) {
    return guarded(apply(Op::sum, f.arg(0)), f.arg(1));
  }
  return apply(Op::sum, f);
}

Expr Hoister::sum_of_formula(Expr f) {
  const std::map<Id, Id> terms = linear_terms(f);
  std::vector<Id> roots;
  for (const auto& term : terms) roots.push_back(term.first);
  for (Id id : reachable(graph_, roots)) written_.insert(id);
  Polynomial polynomial;
  for (const auto& [node, factor] : terms) add_to(polynomial, expand(at(node)), at(factor));

  // Statistics take an extra pass, which pays only if no other pass remains.
  Expr direct = f.number(0);
  std::optional<Expr> sufficient = direct;
  for (const auto& [monomial, coefficient] : polynomial) {
    const Expr plain = sum(monomial);
    direct = direct + at(coefficient) * plain;
    if (!sufficient) continue;
    const bool each_pass = plain.op() == Op::sum && plain.node().on_parameters();
    std::optional<Expr> reduced = each_pass ? from_statistics(graph_, monomial) : plain;
    // Its rounding is absolute, so a parameter must not magnify it.
    if (!each_pass && monomial.size() == 1 && at(coefficient).op() == Op::constant) {
      reduced = from_log_gaps(at(monomial[0]), polynomial).value_or(plain);
    }
    sufficient = reduced ? std::optional(*sufficient + at(coefficient) * *reduced) : std::nullopt;
  }
  return sufficient.value_or(direct);
}

Expr Hoister::sum_of_derivative(Expr df) {
  Expr total = df.number(0);
  for (const auto& [monomial, coefficient] : expand(df)) total = total + at(coefficient) * sum(monomial);
  return total;
}

}  // namespace wilks::graph
