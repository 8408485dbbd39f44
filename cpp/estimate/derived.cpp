#include "estimate/derived.hpp"

#include <limits>
#include <map>
#include <stdexcept>

#include "graph/derivative.hpp"

namespace wilks::estimate {

using graph::Expr;
using graph::Id;
using optimize::Order;

namespace {

// Of a typical length: balances the rounding and the truncation of a central difference.
constexpr double kDifferenceStep = 1e-5;

// A sum this small beside its terms is zero.
constexpr double kCancelled = 1e-13;

std::vector<Id> parameters_of(const graph::Graph& graph, Id root) {
  std::vector<Id> found = graph::reachable(graph, std::span(&root, 1), [](Id, int) { return true; });
  std::erase_if(found, [&](Id id) { return graph[id].op != graph::Op::parameter; });
  return found;
}

// A sum's terms with their signs. Differentiating them apart keeps a long sum from taking quadratic time.
std::map<Id, double> terms_of(const graph::Graph& graph, Id sum) {
  std::map<Id, double> pending{{sum, 1}}, terms;
  while (!pending.empty()) {
    const auto [id, sign] = *pending.rbegin();
    pending.erase(id);
    const graph::Node& node = graph[id];
    if (node.op == graph::Op::add || node.op == graph::Op::subtract) {
      pending[node.args[0]] += sign;
      pending[node.args[1]] += node.op == graph::Op::add ? sign : -sign;
    } else {
      terms[id] = sign;
    }
  }
  return terms;
}

// Zero even if the other factor is not finite, as it may be where an estimate is on an edge or at a limit.
double product(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

}  // namespace

Derived::Derived(graph::Graph graph, const std::vector<Id>& values, int estimates)
    : size_(static_cast<int>(values.size())), estimates_(estimates) {
  std::map<Id, graph::Derivative> directions;
  const auto derivative = [&](Id f, Id leaf) {
    return directions.try_emplace(leaf, Expr{&graph, leaf}, constant(graph, 1)).first->second({&graph, f});
  };
  engine::Outputs plans[] = {{values}, {}, {}};
  const auto add_curvatures = [&](int j, Id first, Expr slope) {
    for (Id second : parameters_of(graph, slope.id)) {
      if (graph[second].index > graph[first].index) continue;
      const Expr curvature = derivative(slope.id, second);
      if (curvature.is(0)) continue;
      curvatures_.push_back({j, graph[first].index, graph[second].index});
      plans[int(Order::hessian)].scalars.push_back(curvature.id);
    }
  };
  for (int j = 0; j < size_; ++j) {
    for (const auto& [term, sign] : terms_of(graph, values[j])) {
      for (Id first : parameters_of(graph, term)) {
        const Expr slope = sign * derivative(term, first);
        if (sign == 0 || slope.is(0)) continue;
        slopes_.push_back({j, graph[first].index, -1});
        plans[int(Order::gradient)].scalars.push_back(slope.id);
        add_curvatures(j, first, slope);
      }
    }
  }
  program_ = std::make_unique<engine::Program>(graph, 0, plans);
}

bool Derived::varies(int j) const { return std::ranges::binary_search(slopes_, j, {}, &Entry::value); }

DerivedEvaluator::DerivedEvaluator(const Derived& derived, likelihood::Likelihood& likelihood)
    : derived_(derived), likelihood_(likelihood), evaluator_(*derived.program_) {
  evaluator_.bind(no_rows_, {}, 1);
}

Vector DerivedEvaluator::run(Order order, const double* estimates) {
  Vector outputs(derived_.program_->plans[int(order)].outputs.size());
  evaluator_.set_parameters(estimates);
  evaluator_.run(int(order), outputs.data());
  return outputs;
}

Vector DerivedEvaluator::values_at(const double* estimates) { return run(Order::value, estimates); }

void DerivedEvaluator::move_to(const Vector& x, Order order) {
  x_ = x;
  curvature_errors_.setZero(x.size());
  likelihood_.report(x, estimates_, order == Order::value ? nullptr : &report_jacobian_);
  if (estimates_.size() != derived_.estimates_) throw std::logic_error("traced for other estimates");
  values_ = values_at(estimates_.data());
  if (order == Order::value) return;

  slopes_ = run(Order::gradient, estimates_.data());
  jacobian_.setZero(derived_.size(), x.size());
  rounding_.setZero(derived_.size());
  Matrix magnitude = jacobian_;
  for (int k = 0; k < slopes_.size(); ++k) {
    const int j = derived_.slopes_[k].value, estimate = derived_.slopes_[k].first;
    const double share = std::abs(slopes_[k] * estimates_[estimate]);
    if (std::isfinite(share)) rounding_[j] += std::numeric_limits<double>::epsilon() * share;
    for (int i = 0; i < x.size(); ++i) {
      const double term = product(slopes_[k], report_jacobian_(estimate, i));
      jacobian_(j, i) += term;
      magnitude(j, i) += std::abs(term);
    }
  }
  // What the model itself keeps constant, such as the sum of its probabilities, must show no slope.
  jacobian_ = (jacobian_.array().abs() < kCancelled * magnitude.array()).select(0, jacobian_);
}

void DerivedEvaluator::add_curvature(const Vector& weights, const Vector& typical, Matrix& hessian) {
  const Vector curvatures = run(Order::hessian, estimates_.data());
  std::map<int, Vector> half;  // rows of the lower triangle, with half its diagonal, times report's Jacobian
  for (int k = 0; k < curvatures.size(); ++k) {
    const auto [j, first, second] = derived_.curvatures_[k];
    const double entry = product(weights[j], curvatures[k]) / (first == second ? 2 : 1);
    if (entry == 0) continue;
    Vector& row = half.try_emplace(first, Vector::Zero(x_.size())).first->second;
    for (int i = 0; i < x_.size(); ++i) row[i] += product(entry, report_jacobian_(second, i));
  }
  for (const auto& [first, row] : half) {
    for (int i = 0; i < x_.size(); ++i) {
      for (int l = 0; report_jacobian_(first, i) != 0 && l < x_.size(); ++l) {
        const double term = product(report_jacobian_(first, i), row[l]);
        hessian(i, l) += term, hessian(l, i) += term;
      }
    }
  }
  add_curvature_of_report(weights, typical, hessian);
}

// By central differences of its exact Jacobian.
void DerivedEvaluator::add_curvature_of_report(const Vector& weights, const Vector& typical,
                                               Matrix& hessian) {
  std::map<int, double> by_estimate;
  for (int k = 0; k < slopes_.size(); ++k) {
    const double term = product(weights[derived_.slopes_[k].value], slopes_[k]);
    if (term != 0) by_estimate[derived_.slopes_[k].first] += term;
  }
  if (by_estimate.empty()) return;

  const auto gradient_from = [&](const Matrix& jacobian) {
    Vector gradient = Vector::Zero(x_.size());
    for (const auto& [estimate, weight] : by_estimate) {
      for (int i = 0; i < x_.size(); ++i) gradient[i] += product(weight, jacobian(estimate, i));
    }
    return gradient;
  };
  Vector x = x_, estimates;
  Matrix jacobian;
  const auto gradient = [&] {
    likelihood_.report(x, estimates, &jacobian);
    return gradient_from(jacobian);
  };
  const auto moved = [&](int i, double steps) {
    if (!std::isfinite(x_[i])) return x_[i];
    const double step = std::max(kDifferenceStep * typical[i], 16 * likelihood_.resolution(x_, i));
    return std::clamp(x_[i] + steps * step, likelihood_.axis(i).lower, likelihood_.axis(i).upper);
  };

  // One move of all coordinates, by unrelated amounts, shows the few whose slope changes at all.
  for (int i = 0; i < x.size(); ++i) {
    x[i] = moved(i, (x_[i] == likelihood_.axis(i).upper ? -1 : 1) * (2 + std::sin(i)));
  }
  const Vector centre = gradient_from(report_jacobian_), change = gradient() - centre;
  x = x_;
  std::vector<int> curved;
  for (int i = 0; i < x.size(); ++i) {
    if (change[i] != 0 && moved(i, 1) > moved(i, -1)) curved.push_back(i);
  }
  for (int i : curved) {
    x[i] = moved(i, 1);
    Vector column = gradient();
    x[i] = moved(i, -1);
    const double width = moved(i, 1) - moved(i, -1);
    column = (column - gradient()) / width;
    curvature_errors_[i] = std::max(std::abs(centre[i]) / typical[i], std::abs(column[i])) *
                           (kDifferenceStep * kDifferenceStep + likelihood_.resolution(x_, i) / width);
    x[i] = x_[i];
    for (int l : curved) hessian(i, l) += column[l] / 2, hessian(l, i) += column[l] / 2;
  }
}

}  // namespace wilks::estimate
