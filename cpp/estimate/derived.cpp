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
  std::vector<Id> found = graph::reachable(graph, std::span(&root, 1));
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

void Formulas::append(const graph::Graph& other, std::span<const Id> its_values) {
  std::unordered_map<Id, Id> copies;
  for (Id id : graph::reachable(other, its_values)) {
    graph::Term term = other[id];
    for (int k = 0; k < term.arity(); ++k) term.args[k] = copies[term.args[k]];
    copies[id] = graph.intern(term);
  }
  for (Id id : its_values) values.push_back(copies[id]);
}

Derived::Derived(const graph::Graph& traced, std::span<const Id> its_values, int estimates)
    : estimates_(estimates) {
  formulas_.append(traced, its_values);
  graph::Graph graph = formulas_.graph;
  const std::vector<Id>& values = formulas_.values;
  for (Id id = 0; id < graph.size(); ++id) {
    reads_parameters_ |= graph[id].op == graph::Op::parameter && graph[id].index >= estimates;
    if (graph[id].op == graph::Op::setting)
      settings_.resize(std::max<int>(settings_.size(), graph[id].index + 1));
  }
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
  for (int j = 0; j < size(); ++j) {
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
  program_ = std::make_shared<engine::Program>(graph, 0, plans);
}

Derived Derived::with_settings(std::vector<double> settings) const {
  if (settings.size() < settings_.size()) throw std::invalid_argument("each setting needs a value");
  Derived other = *this;
  other.settings_ = std::move(settings);
  return other;
}

bool Derived::varies(int j) const { return std::ranges::binary_search(slopes_, j, {}, &Entry::value); }

Vector Derived::values_at(const Vector& inputs, Matrix& jacobian) const {
  const engine::Table no_rows;
  engine::Evaluator evaluator(*program_);
  evaluator.bind(no_rows, settings_, 1);
  evaluator.set_parameters(inputs.data());
  Vector values(size()), slopes(slopes_.size());
  evaluator.run(int(Order::value), values.data());
  evaluator.run(int(Order::gradient), slopes.data());
  jacobian.setZero(size(), inputs.size());
  for (int k = 0; k < slopes.size(); ++k) jacobian(slopes_[k].value, slopes_[k].first) += slopes[k];
  return values;
}

DerivedEvaluator::DerivedEvaluator(const Derived& derived, likelihood::Likelihood& likelihood)
    : derived_(derived), likelihood_(&likelihood), evaluator_(*derived.program_) {
  evaluator_.bind(no_rows_, derived.settings_, 1);
}

void DerivedEvaluator::run(Order order, const double* inputs, Vector& outputs) {
  outputs.resize(std::ssize(derived_.program_->plans[int(order)].outputs));
  evaluator_.set_parameters(inputs);
  evaluator_.run(int(order), outputs.data());
}

Vector DerivedEvaluator::values_at(const double* estimates) {
  Vector values;
  run(Order::value, estimates, values);
  return values;
}

void DerivedEvaluator::read_inputs(const Vector& x, Vector& inputs, Matrix* jacobian) {
  likelihood_->report(x, inputs, jacobian);
  const Eigen::Index first = derived_.estimates_, count = x.size();
  if (inputs.size() != first) throw std::logic_error("traced for other estimates");
  for (const auto& [k, i, offset] : angles_) {
    const likelihood::Coordinate& coordinate = likelihood_->coordinate(i);
    inputs[k] = coordinate.value(x[i]) + offset;
    if (jacobian) jacobian->row(k).setZero(), (*jacobian)(k, i) = coordinate.unit;
  }
  if (!derived_.reads_parameters_) return;
  inputs.conservativeResize(first + count);
  if (jacobian) jacobian->conservativeResizeLike(Matrix::Zero(first + count, count));
  for (int i = 0; i < count; ++i) {
    const likelihood::Coordinate& coordinate = likelihood_->coordinate(i);
    inputs[first + i] = coordinate.value(x[i]);
    if (jacobian) (*jacobian)(first + i, i) = coordinate.rate(inputs[first + i]);
  }
}

void DerivedEvaluator::move_to(const Vector& x, Order order) {
  x_ = x;
  curvature_errors_.setZero(x.size());
  read_inputs(x, estimates_, order == Order::value ? nullptr : &report_jacobian_);
  run(Order::value, estimates_.data(), values_);
  if (order == Order::value) return;

  run(Order::gradient, estimates_.data(), slopes_);
  jacobian_.setZero(derived_.size(), x.size());
  rounding_.setZero(derived_.size());
  magnitude_ = jacobian_;
  for (int k = 0; k < slopes_.size(); ++k) {
    const int j = derived_.slopes_[k].value, estimate = derived_.slopes_[k].first;
    const double share = std::abs(slopes_[k] * estimates_[estimate]);
    if (std::isfinite(share)) rounding_[j] += std::numeric_limits<double>::epsilon() * share;
    for (int i = 0; i < x.size(); ++i) {
      const double term = product(slopes_[k], report_jacobian_(estimate, i));
      jacobian_(j, i) += term;
      magnitude_(j, i) += std::abs(term);
    }
  }
  // What the model itself keeps constant, such as the sum of its probabilities, must show no slope.
  jacobian_ = (jacobian_.array().abs() < kCancelled * magnitude_.array()).select(0, jacobian_);
}

void DerivedEvaluator::add_curvature(const Vector& weights, const Vector& typical, Matrix& hessian) {
  if (derived_.is_linear()) return add_curvature_of_report(weights, typical, hessian);
  run(Order::hessian, estimates_.data(), curvatures_);
  // Columns for the rows of the lower triangle, with half its diagonal, times report's Jacobian.
  half_.setZero(x_.size(), estimates_.size());
  for (int k = 0; k < curvatures_.size(); ++k) {
    const auto [j, first, second] = derived_.curvatures_[k];
    const double entry = product(weights[j], curvatures_[k]) / (first == second ? 2 : 1);
    if (entry == 0) continue;
    for (int i = 0; i < x_.size(); ++i) half_(i, first) += product(entry, report_jacobian_(second, i));
  }
  for (int first = 0; first < half_.cols(); ++first) {
    if (half_.col(first).isZero(0)) continue;
    for (int i = 0; i < x_.size(); ++i) {
      for (int l = 0; report_jacobian_(first, i) != 0 && l < x_.size(); ++l) {
        const double term = product(report_jacobian_(first, i), half_(l, first));
        hessian(i, l) += term, hessian(l, i) += term;
      }
    }
  }
  add_curvature_of_report(weights, typical, hessian);
}

void DerivedEvaluator::pull_back(const Matrix& jacobian, Vector& gradient) const {
  gradient.setZero(x_.size());
  for (int k = 0; k < by_input_.size(); ++k) {
    for (int i = 0; by_input_[k] != 0 && i < x_.size(); ++i)
      gradient[i] += product(by_input_[k], jacobian(k, i));
  }
}

void DerivedEvaluator::add_curvature_of_report(const Vector& weights, const Vector& typical,
                                               Matrix& hessian) {
  by_input_.setZero(estimates_.size());
  for (int k = 0; k < slopes_.size(); ++k) {
    by_input_[derived_.slopes_[k].first] += product(weights[derived_.slopes_[k].value], slopes_[k]);
  }
  if (by_input_.isZero(0)) return;
  pull_back(report_jacobian_, centre_);
  if (!likelihood_->reports_parameters()) return difference_report(typical, hessian);
  for (int i = 0; i < x_.size(); ++i) {
    if (!std::isfinite(x_[i])) continue;
    const double curvature = product(centre_[i], likelihood_->coordinate(i).bend(estimates_[i]));
    hessian(i, i) += curvature;
    curvature_errors_[i] = kCancelled * std::abs(curvature);
  }
}

// By central differences of its exact Jacobian.
void DerivedEvaluator::difference_report(const Vector& typical, Matrix& hessian) {
  Vector& x = moved_x_ = x_;
  const auto gradient = [&](Vector& out) {
    read_inputs(x, moved_inputs_, &moved_jacobian_);
    pull_back(moved_jacobian_, out);
  };
  const auto moved = [&](int i, double steps) {
    if (!std::isfinite(x_[i])) return x_[i];
    const double step = std::max(kDifferenceStep * typical[i], 16 * likelihood_->resolution(x_, i));
    return std::clamp(x_[i] + steps * step, likelihood_->axis(i).lower, likelihood_->axis(i).upper);
  };

  // One move of all coordinates, by unrelated amounts, shows the few whose slope changes at all.
  for (int i = 0; i < x.size(); ++i) {
    x[i] = moved(i, (x_[i] == likelihood_->axis(i).upper ? -1 : 1) * (2 + std::sin(i)));
  }
  gradient(ahead_);
  x = x_;
  curved_.clear();
  for (int i = 0; i < x.size(); ++i) {
    if (ahead_[i] - centre_[i] != 0 && moved(i, 1) > moved(i, -1)) curved_.push_back(i);
  }
  for (int i : curved_) {
    x[i] = moved(i, 1);
    gradient(ahead_);
    x[i] = moved(i, -1);
    gradient(behind_);
    const double width = moved(i, 1) - moved(i, -1);
    const Vector& column = ahead_ = (ahead_ - behind_) / width;
    curvature_errors_[i] = std::max(std::abs(centre_[i]) / typical[i], std::abs(column[i])) *
                           (kDifferenceStep * kDifferenceStep + likelihood_->resolution(x_, i) / width);
    x[i] = x_[i];
    for (int l : curved_) hessian(i, l) += column[l] / 2, hessian(l, i) += column[l] / 2;
  }
}

}  // namespace wilks::estimate
