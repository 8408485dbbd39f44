#include "likelihood/row_likelihood.hpp"

namespace wilks::likelihood {

void unpack_triangle(const double* entries, int size, Matrix& out) {
  out.resize(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) out(i, j) = out(j, i) = *entries++;
  }
}

RowLikelihood::RowLikelihood(const RowModel& model)
    : model_(model),
      evaluator_(model.program()),
      facts_(model.program().plans[RowModel::kFacts].outputs.size()),
      inputs_(3 * model.size(), 1) {
  coordinates_.resize(model.size());
  std::size_t most = 0;
  for (const engine::Plan& plan : model.program().plans) most = std::max(most, plan.outputs.size());
  outputs_.resize(most);
}

void RowLikelihood::bind(const Data& data) {
  data_ = data;
  evaluator_.bind(*data.table, data.settings, data.threads);
  evaluator_.run(RowModel::kFacts, facts_.data());
  const double* ends = facts_.data() + facts_.size() - 2 * size();
  for (int i = 0; i < size() && !model_.is_natural(); ++i) {
    const ParameterSpecification& parameter = model_.specification().parameters[i];
    Coordinate& coordinate = coordinates_[i];
    coordinate.lower = ends[2 * i], coordinate.upper = ends[2 * i + 1];
    coordinate.lower_edge = parameter.lower_edge, coordinate.upper_edge = parameter.upper_edge;
    coordinate.least = parameter.least, coordinate.most = parameter.most;
    coordinate.unit = 1;
  }
}

bool RowLikelihood::is_valid() const {
  const auto rules = std::span(facts_).subspan(RowModel::kFactCount, model_.specification().invalid.size());
  return std::ranges::none_of(rules, [](double broken) { return broken > 0; });
}

void RowLikelihood::anchor_at(const Vector& parameters, bool allow_edges, Vector& x) {
  const double magnitude = facts_[RowModel::kMagnitude];
  if (magnitude > 0 && (magnitude < 1e-30 || magnitude > 1e30)) choose_units(parameters, allow_edges, x);
  Likelihood::anchor_at(parameters, allow_edges, x);
}

// The curvature of a location overflows for data near 1e-150, unless it is measured in their units.
void RowLikelihood::choose_units(const Vector& parameters, bool allow_edges, Vector& x) {
  const int exponent = std::clamp(std::ilogb(facts_[RowModel::kMagnitude]), -1000, 1000);
  Vector best = Vector::Ones(size()), misfit = Vector::Constant(size(), INFINITY);
  Evaluation at;
  for (double unit : {1.0, std::ldexp(1.0, exponent), std::ldexp(1.0, -exponent)}) {
    for (Coordinate& coordinate : coordinates_) coordinate.unit = unit;
    Likelihood::anchor_at(parameters, allow_edges, x);
    evaluate(x, Order::hessian, at);
    for (int i = 0; i < size(); ++i) {
      const double distance = std::abs(std::log(std::abs(at.hessian(i, i)) / observations()));
      if (distance < misfit[i]) misfit[i] = distance, best[i] = unit;
    }
  }
  for (int i = 0; i < size(); ++i) coordinates_[i].unit = best[i];
}

void RowLikelihood::move_to(const Vector& x, engine::Evaluator& evaluator) {
  for (int i = 0; i < size(); ++i) {
    inputs_[i] = coordinates_[i].value(x[i]);
    inputs_[size() + i] = coordinates_[i].unit;
  }
  evaluator.set_parameters(inputs_.data());
}

void RowLikelihood::evaluate(const Vector& x, Order order, Evaluation& at) {
  move_to(x, evaluator_);
  evaluator_.run(static_cast<int>(order), outputs_.data());
  at.value = outputs_[0];
  if (order >= Order::gradient) at.gradient = Eigen::Map<const Vector>(outputs_.data() + 1, size());
  if (order == Order::hessian) unpack_triangle(outputs_.data() + 1 + size(), size(), at.hessian);
}

std::span<const double> RowLikelihood::run(RowModel::Plan plan, const Vector* parameters) {
  if (parameters) {
    for (int i = 0; i < size(); ++i)
      inputs_[i] = (*parameters)[i], inputs_[size() + i] = coordinates_[i].unit;
    evaluator_.set_parameters(inputs_.data());
  }
  evaluator_.run(plan, outputs_.data());
  return {outputs_.data(), model_.program().plans[plan].outputs.size()};
}

engine::Evaluator RowLikelihood::extra_at(RowModel::Extra extra, const Vector& x) {
  engine::Evaluator evaluator(model_.program(extra));
  evaluator.bind(*data_.table, data_.settings, data_.threads);
  move_to(x, evaluator);
  return evaluator;
}

void RowLikelihood::information(const Vector& x, optimize::Information kind, Matrix& out) {
  const bool expected = kind == optimize::Information::expected;
  extra_at(expected ? RowModel::Extra::expected : RowModel::Extra::outer_product, x).run(0, outputs_.data());
  unpack_triangle(outputs_.data(), size(), out);
}

std::int64_t RowLikelihood::terms_and_scores(const Vector& x, double* out) {
  std::int64_t rows = 0;
  const auto consume = [&](const engine::Block& block, const double* const* outputs) {
    for (int row = 0; row < block.rows(); ++row, ++rows) {
      for (int k = 0; k <= size(); ++k) *out++ = outputs[k][row];
    }
  };
  const engine::RowSink sink{consume, true};
  extra_at(RowModel::Extra::scores, x).run(0, nullptr, &sink);
  return rows;
}

void RowLikelihood::report(const Vector& x, Vector& estimates, Matrix* jacobian) {
  const Eigen::Index count = std::ssize(model_.specification().reported);
  if (count == 0) return Likelihood::report(x, estimates, jacobian);
  move_to(x, evaluator_);
  estimates = Eigen::Map<const Vector>(run(RowModel::kReport).data(), count);
  if (jacobian) *jacobian = Eigen::Map<const Matrix>(run(RowModel::kJacobian).data(), count, size());
}

double RowLikelihood::log_prior(const Vector& x) {
  move_to(x, evaluator_);
  return run(RowModel::kPrior)[0];
}

bool RowLikelihood::is_degenerate(const Vector& x) {
  const Specification& specification = model_.specification();
  if (specification.graph[specification.degenerate].op == graph::Op::constant) return false;
  move_to(x, evaluator_);
  return run(RowModel::kDegenerate)[0] != 0;
}

}  // namespace wilks::likelihood
