#include "graph/derivative.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "graph/hoist.hpp"

namespace wilks::graph {
namespace {

// Whether the derivative of a node needs that of its argument k.
bool carries_derivative(const Node& node, int k) {
  switch (node.op) {
    case Op::sign:
    case Op::floor:
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::not_equal:
      return false;
    case Op::where:
      return k > 0;
    case Op::root:
      return k == 3 && !node.flag;
    case Op::log_mass:
    case Op::expectation:
      return k >= 2 || !node.flag;
    default:
      return true;
  }
}

// f'(x), for the maps of one argument whose rule is just f'(x) dx.
Expr slope(Expr f) {
  const Expr x = f.arg(0);
  switch (f.op()) {
    case Op::abs:
      return apply(Op::sign, x);
    case Op::exp:
      return f;
    case Op::expm1:
      return exp(x);
    case Op::log1mexp:
      return -exp(x - f);
    case Op::softplus:
      return expit(x);
    case Op::expit:
      return f * expit(-x);
    case Op::sin:
      return apply(Op::cos, x);
    case Op::cos:
      return -apply(Op::sin, x);
    case Op::tan:
      return 1 + f * f;
    case Op::arctan:
      return 1 / (1 + x * x);
    case Op::arcsin:
      return 1 / sqrt((1 - x) * (1 + x));
    case Op::sinh:
      return apply(Op::cosh, x);
    case Op::cosh:
      return apply(Op::sinh, x);
    case Op::tanh:
      return 4 * expit(2 * x) * expit(-(2 * x));
    case Op::arcsinh:
      return 1 / sqrt(1 + x * x);
    case Op::erf:
      return 2 * std::numbers::inv_sqrtpi * exp(-(x * x));
    case Op::ndtr:
      return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * exp(-0.5 * (x * x));
    case Op::ndtri:
      return std::numbers::sqrt2 / std::numbers::inv_sqrtpi * exp(0.5 * (f * f));
    default:
      throw std::invalid_argument(std::string(info(f.op()).name) + " has no derivative");
  }
}

}  // namespace

Derivative::Derivative(Expr leaf, Expr rate, Hoister* hoister)
    : graph_(*leaf.graph), varies_(leaf.node().varies), hoister_(hoister), known_{{leaf.id, rate.id}} {}

Expr Derivative::operator()(Expr f) {
  const auto follow = [&](Id id, int k) {
    return !known_.contains(id) && carries_derivative(graph_[id], k) && moves(graph_[id].args[k]);
  };
  for (Id id : reachable(graph_, {&f.id, 1}, follow)) {
    if (!known_.contains(id)) known_[id] = rule({&graph_, id}).id;
  }
  return d(f);
}

Expr Derivative::d(Expr x) const {
  const auto found = known_.find(x.id);
  return found == known_.end() ? x.number(0) : Expr{&graph_, found->second};
}

// dx / x. Taken factor by factor it is free of the factors' units, and cannot overflow.
Expr Derivative::d_log(Expr x, int depth) const {
  constexpr int kMaxDepth = 8;
  if (d(x).is(0)) return d(x);
  const auto of = [&](int k) { return d_log(x.arg(k), depth + 1); };
  switch (depth < kMaxDepth ? x.op() : Op::constant) {
    case Op::multiply:
      return of(0) + of(1);
    case Op::divide:
      return of(0) - of(1);
    case Op::negative:
    case Op::abs:
      return of(0);
    case Op::sqrt:
      return 0.5 * of(0);
    case Op::exp:
      return d(x.arg(0));
    case Op::expm1:
      return -(d(x.arg(0)) / apply(Op::expm1, -x.arg(0)));
    case Op::expit:
      return expit(-x.arg(0)) * d(x.arg(0));
    case Op::ndtr:
      return apply_like({.index = 1}, Op::log_ndtr, x.arg(0)) * d(x.arg(0));
    default:
      return d(x) / x;
  }
}

Expr Derivative::product_rule(Expr f) const {
  // Data times a scale is a multiple of itself, so the raw data need not meet their own squares later.
  const auto change = [&](Expr moving, Expr other) {
    const bool rescales_data = other.node().affine && moving.node().is_scalar() && moving.node().positive;
    return rescales_data ? f * d_log(moving) : other * d(moving);
  };
  const Expr a = f.arg(0), b = f.arg(1);
  // z * log1p_ratio(k z) is log1p(k z) / k, whose slope in z is one term, where the product rule has two that
  // cancel.
  for (const auto& [z, ratio] : {std::pair{a, b}, std::pair{b, a}}) {
    if (ratio.op() != Op::log1p_ratio || ratio.node().index != 0 || ratio.arg(0).op() != Op::multiply)
      continue;
    const Expr x = ratio.arg(0);
    if (x.arg(0) != z && x.arg(1) != z) continue;
    return d(z) / (1 + x) + z * (z * apply_like({.index = 1}, Op::log1p_ratio, x)) * d(x.arg(x.arg(0) == z));
  }
  return a == b ? 2 * (a * d(a)) : change(a, b) + change(b, a);
}

Expr Derivative::quotient_rule(Expr f) const {
  const Expr a = f.arg(0), b = f.arg(1);
  const bool rescales = a.node().positive && a.node().is_scalar() && !b.node().is_scalar();
  return (rescales ? f * d_log(a) : d(a) / b) - f * d_log(b);
}

// The guards keep a base of zero from giving NaN.
Expr Derivative::power_rule(Expr f) const {
  const Expr base = f.arg(0), exponent = f.arg(1);
  const Expr relative = d_log(base);
  const Expr by_base =
      relative.node().is_scalar() ? f * relative : guarded(d(base), apply(Op::power, base, exponent - 1));
  return exponent * by_base + guarded(f, log(base)) * d(exponent);
}

Expr Derivative::jet_rule(Expr f) const {
  const Node node = f.node();
  Expr total = f.number(0);
  for (int k = 0; k < node.arity(); ++k) {
    if (d(f.arg(k)).is(0)) continue;
    if (node.jet_order() == (node.arity() == 1 ? 4 : 3)) {
      throw std::invalid_argument(std::string(info(node.op).name) +
                                  " has no derivatives of so high an order");
    }
    Term partial = node;
    partial.index += 1 << 2 * k;
    total = total + Expr{&graph_, graph_.intern(partial)} * d(f.arg(k));
  }
  return total;
}

// Leibniz's rule, for the log of a mass and for a mean given the range.
Expr Derivative::integral_rule(Expr f) const {
  const Node node = f.node();
  const Expr lower = f.arg(0), upper = f.arg(1), log_density = f.arg(2);
  const auto mean = [&](Expr g) { return apply_like(node, Op::expectation, lower, upper, log_density, g); };
  const Expr log_mass = apply_like(node, Op::log_mass, lower, upper, log_density);
  const Expr score = d(log_density);
  const bool of_mass = node.op == Op::log_mass;

  const auto through = [&](Expr end) {
    if (node.flag || d(end).is(0)) return f.number(0);
    const Expr density = exp(substitute(log_density, node.index, end) - log_mass);
    const Expr excess = of_mass ? f.number(1) : substitute(f.arg(3), node.index, end) - f;
    const Expr finite = less(apply(Op::abs, end), f.number(INFINITY));
    return where(finite, guarded(d(end), guarded(density, excess)), f.number(0));
  };
  const Expr inside = of_mass ? mean(score) : mean(d(f.arg(3)) + f.arg(3) * score) - f * mean(score);
  return inside + through(upper) - through(lower);
}

Expr Derivative::root_rule(Expr f) const {
  if (f.node().flag) return f.number(0);
  return -substitute(d(f.arg(3)) / f.arg(4), f.node().index, f);
}

Expr Derivative::rule(Expr f) {
  const Node node = f.node();
  bool still = true;
  for (int k = 0; k < node.arity(); ++k) still &= !carries_derivative(node, k) || d(f.arg(k)).is(0);
  if (still) return f.number(0);
  if (node.kind() == OpKind::jet) return jet_rule(f);

  const Expr a = f.arg(0), b = f.arg(1);
  switch (node.op) {
    case Op::add:
      return d(a) + d(b);
    case Op::subtract:
      return d(a) - d(b);
    case Op::negative:
      return -d(a);
    case Op::multiply:
      return product_rule(f);
    case Op::divide:
      return quotient_rule(f);
    case Op::guarded_multiply:
      return guarded(d(a), b) + guarded(a, d(b));
    case Op::minimum:
      return where(less(b, a), d(b), d(a));
    case Op::maximum:
      return where(less(a, b), d(b), d(a));
    case Op::where:
      return where(a, d(b), d(f.arg(2)));
    case Op::sqrt:
      return 0.5 * f * d_log(a);
    case Op::log:
      return d_log(a);
    case Op::log1p:
      return d(a) / (1 + a);
    case Op::log1pmx:
      return -(a / (1 + a) * d(a));
    case Op::logaddexp:
      return expit(a - b) * d(a) + expit(-(a - b)) * d(b);
    case Op::power:
      return power_rule(f);
    case Op::arctan2:
      return (b * d(a) - a * d(b)) / (a * a + b * b);
    case Op::deviance:
      return where(less(a, 0.5 * b), log(a / b), apply(Op::log1p, (a - b) / b)) * d(a) + (b - a) * d_log(b);
    case Op::sum:
      return hoister_ ? hoister_->sum_of_derivative(d(a)) : apply(Op::sum, d(a));
    case Op::log_mass:
    case Op::expectation:
      return integral_rule(f);
    case Op::root:
      return root_rule(f);
    default:
      return slope(f) * d(a);
  }
}

}  // namespace wilks::graph
