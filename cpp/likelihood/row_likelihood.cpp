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
  if (!model_.specification().linear.empty()) {
    predictors_ = std::make_unique<Predictors>(model_, data.designs, *data.table);
    coordinates_.assign(predictors_->size(), {});
    trend_.resize(0);
  }
  evaluator_.bind(*data.table, data.settings, data.threads, predictors_.get());
  evaluator_.run(RowModel::kFacts, facts_.data());
  const double* ends = facts_.data() + facts_.size() - 2 * model_.size();
  for (int i = 0; i < model_.size() && !model_.is_natural(); ++i) {
    const ParameterSpecification& parameter = model_.specification().parameters[i];
    Coordinate& coordinate = coordinates_[first_coordinate(i)];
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

const ParameterSpecification& RowLikelihood::parameter_at(int coordinate) const {
  return model_.specification().parameters[predictors_ ? predictors_->parameter_at(coordinate) : coordinate];
}

int RowLikelihood::design_at(int coordinate) const {
  return predictors_ ? model_.design_of(predictors_->parameter_at(coordinate)) : -1;
}

void RowLikelihood::spread(const double* values, double* start) const {
  predictors_ ? predictors_->spread(values, start) : void(std::copy_n(values, size(), start));
  if (trend_.size() > 0) Eigen::Map<Vector>(start, size()) += trend_;
}

bool RowLikelihood::choose(std::size_t combination, Vector& parameters) const {
  for (int i = 0; i < size(); ++i) {
    const std::vector<double>& choices = parameter_at(i).choices;
    if (!choices.empty())
      parameters[i] = choices[combination % choices.size()], combination /= choices.size();
  }
  return combination == 0;
}

optimize::Axis RowLikelihood::axis(int i) const {
  const int design = design_at(i);
  if (design < 0) return Likelihood::axis(i);
  return {model_.specification().linear[design].unit_free && !model_.is_natural()};
}

double RowLikelihood::resolution(const Vector& x, int i) const {
  const int design = design_at(i);
  return design < 0 ? Likelihood::resolution(x, i) : predictors_->resolution(design) / coordinates_[i].unit;
}

// A parameter that lies among the responses is taken for their location, to which zero means nothing.
double RowLikelihood::extent(const Vector& x, int i) const {
  const double unit = coordinates_[i].unit, range = facts_[RowModel::kRange] / unit;
  const bool is_among = std::abs(std::abs(x[i]) - facts_[RowModel::kMagnitude] / unit) < range;
  return is_among ? std::min(std::abs(x[i]), 0.01 * range) : std::abs(x[i]);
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
    for (int i = 0; i < size(); ++i) coordinates_[i].unit = axis(i).unit_free && design_at(i) >= 0 ? 1 : unit;
    Likelihood::anchor_at(parameters, allow_edges, x);
    evaluate(x, Order::hessian, at);
    for (int i = 0; i < size(); ++i) {
      const double distance = std::abs(std::log(std::abs(at.hessian(i, i)) / observations()));
      if (distance < misfit[i]) misfit[i] = distance, best[i] = coordinates_[i].unit;
    }
  }
  for (int i = 0; i < size(); ++i)
    coordinates_[i].unit = best[predictors_ ? first_coordinate(predictors_->parameter_at(i)) : i];
}

void RowLikelihood::set_parameters(const Vector& parameters, engine::Evaluator& evaluator) {
  for (int i = 0; i < model_.size(); ++i) {
    const int at = first_coordinate(i);
    inputs_[i] = parameters[at], inputs_[model_.size() + i] = coordinates_[at].unit;
  }
  evaluator.set_parameters(inputs_.data());
  if (predictors_) predictors_->move_to(parameters, &inputs_[model_.size()]);
}

void RowLikelihood::move_to(const Vector& x, engine::Evaluator& evaluator) {
  parameters(x, point_);
  set_parameters(point_, evaluator);
}

// The plan's outputs are `skipped` others, and then the gradient and the triangle if they are wanted.
void RowLikelihood::run_derivatives(engine::Evaluator& evaluator, int plan, int skipped, Vector* gradient,
                                    Matrix* matrix) {
  if (predictors_) return predictors_->run(evaluator, plan, outputs_.data(), skipped, gradient, matrix);
  evaluator.run(plan, outputs_.data());
  if (gradient) *gradient = Eigen::Map<const Vector>(outputs_.data() + skipped, size());
  if (matrix) unpack_triangle(outputs_.data() + skipped + (gradient ? size() : 0), size(), *matrix);
}

void RowLikelihood::evaluate(const Vector& x, Order order, Evaluation& at) {
  Vector* const gradient = order >= Order::gradient ? &at.gradient : nullptr;
  Matrix* const hessian = order == Order::hessian ? &at.hessian : nullptr;
  move_to(x, evaluator_);
  run_derivatives(evaluator_, static_cast<int>(order), 1, gradient, hessian);
  at.value = outputs_[0] + (predictors_ ? predictors_->add_priors(gradient, hessian) : 0);
}

Eigen::Map<const Vector> RowLikelihood::run(RowModel::Plan plan, const Vector* parameters) {
  if (parameters) set_parameters(*parameters, evaluator_);
  if (model_.specification().trend && (plan == RowModel::kStarts || plan == RowModel::kGuesses))
    move_to_trend();
  evaluator_.run(plan, outputs_.data());
  if (!predictors_ ||
      (plan != RowModel::kStarts && plan != RowModel::kApproach && plan != RowModel::kReport)) {
    return {outputs_.data(), std::ssize(model_.program().plans[plan].outputs)};
  }

  const Specification& model = model_.specification();
  if (plan == RowModel::kStarts) {
    expanded_.resize(size() * std::ssize(model.starts));
    for (int k = 0; k < std::ssize(model.starts); ++k)
      spread(&outputs_[k * model_.size()], &expanded_[k * size()]);
  } else {
    const bool is_report = plan == RowModel::kReport;
    expanded_ = predictors_->splice(is_report ? model.reported : model.approach, outputs_.data(), is_report);
  }
  return {expanded_.data(), expanded_.size()};
}

engine::Evaluator RowLikelihood::extra_at(RowModel::Extra extra, const Vector& x) {
  engine::Evaluator evaluator(model_.program(extra));
  evaluator.bind(*data_.table, data_.settings, data_.threads, predictors_.get());
  move_to(x, evaluator);
  return evaluator;
}

void RowLikelihood::information(const Vector& x, optimize::Information kind, Matrix& out) {
  const bool expected = kind == optimize::Information::expected;
  engine::Evaluator evaluator =
      extra_at(expected ? RowModel::Extra::expected : RowModel::Extra::outer_product, x);
  run_derivatives(evaluator, 0, 0, nullptr, &out);
}

void RowLikelihood::report(const Vector& x, Vector& estimates, Matrix* jacobian) {
  if (reports_parameters()) return Likelihood::report(x, estimates, jacobian);
  move_to(x, evaluator_);
  estimates = run(RowModel::kReport);
  if (!jacobian) return;
  const double* slopes = run(RowModel::kJacobian).data();
  if (predictors_) return predictors_->splice_jacobian(model_.specification().reported, slopes, *jacobian);
  *jacobian = Eigen::Map<const Matrix>(slopes, estimates.size(), size());
}

double RowLikelihood::log_prior(const Vector& x) {
  move_to(x, evaluator_);
  return run(RowModel::kPrior)[0] + (predictors_ ? predictors_->add_priors(nullptr, nullptr) : 0);
}

bool RowLikelihood::is_discrete() const {
  const std::optional<Outcome>& outcome = model_.specification().outcome;
  return model_.specification().regular && outcome && outcome->discrete && outcome->log_mass == graph::kNone;
}

bool RowLikelihood::is_degenerate(const Vector& x) {
  const Specification& specification = model_.specification();
  if (specification.graph[specification.degenerate].op == graph::Op::constant) return false;
  move_to(x, evaluator_);
  return run(RowModel::kDegenerate)[0] != 0;
}

}  // namespace wilks::likelihood
