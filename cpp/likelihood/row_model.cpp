#include "likelihood/row_model.hpp"

#include <stdexcept>

#include "graph/hoist.hpp"
#include "graph/summaries.hpp"

namespace wilks::likelihood {

using engine::Outputs;
using engine::Program;
using graph::Derivative;
using graph::Expr;
using graph::Graph;
using graph::Op;

namespace {

// Coordinate::rate as an expression.
Expr rate(Expr parameter, Expr lower, Expr upper, Expr unit) {
  if (upper.is(INFINITY)) return lower.is(-INFINITY) ? unit : parameter - lower;
  if (lower.is(-INFINITY)) return upper - parameter;
  return (parameter - lower) * ((upper - parameter) / (upper - lower));
}

// entry(i, j) for j <= i < size, by rows.
template <class Entry>
void append_triangle(std::vector<Id>& ids, int size, Entry entry) {
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) ids.push_back(entry(i, j).id);
  }
}

}  // namespace

RowModel::RowModel(Specification specification, bool natural)
    : specification_(std::move(specification)), natural_(natural), program_(compile()) {}

// The units of real parameters are inputs too, after the parameters.
std::vector<Derivative> RowModel::directions(Graph& graph, graph::Hoister* hoister) const {
  std::vector<Derivative> result;
  for (int i = 0; i < size(); ++i) {
    const ParameterSpecification& parameter = specification_.parameters[i];
    const Expr self{&graph, parameter.leaf}, unit = leaf(graph, Op::parameter, size() + i);
    result.emplace_back(
        self,
        natural_ ? self.number(1) : rate(self, {&graph, parameter.lower}, {&graph, parameter.upper}, unit),
        hoister);
  }
  return result;
}

// The direction of the bend is an input too, after the units.
void RowModel::add_least_squares(Graph& graph, std::vector<Outputs>& plans) const {
  std::vector<Derivative> d = directions(graph, nullptr);
  const Expr r{&graph, specification_.curve->residual}, squares = apply(Op::sum, r * r);
  plans[kSquares].scalars = {
      squares.id, (Expr{&graph, specification_.magnitude} * sqrt(squares / total_weight(graph))).id};
  const auto along = [&](Expr f) {
    Expr total = f.number(0);
    for (int i = 0; i < size(); ++i) total = total + leaf(graph, Op::parameter, 2 * size() + i) * d[i](f);
    return total;
  };
  const Expr bend = along(along(r));
  for (Derivative& by : d) {
    plans[kLinearised].scalars.push_back(apply(Op::sum, by(r) * r).id);
    plans[kBend].scalars.push_back(apply(Op::sum, by(r) * bend).id);
  }
  append_triangle(plans[kLinearised].scalars, size(),
                  [&](int i, int j) { return apply(Op::sum, d[i](r) * d[j](r)); });
}

std::unique_ptr<Program> RowModel::compile() const {
  const Specification& model = specification_;
  Graph graph = model.graph;
  const auto at = [&](Id id) { return Expr{&graph, id}; };
  graph::Hoister hoister(graph);
  std::vector<Derivative> d = directions(graph, &hoister);
  std::vector<Outputs> plans(kPlanCount);

  const Expr smooth = hoister.sum_of_formula(at(model.log_density)) + at(model.log_prior);
  Expr value = smooth;
  for (Id outside : model.outside) value = where(any(at(outside)), value.number(-INFINITY), value);
  std::vector<Id> derivatives{value.id};
  plans[int(optimize::Order::value)].scalars = derivatives;
  for (Derivative& by : d) derivatives.push_back(by(smooth).id);
  plans[int(optimize::Order::gradient)].scalars = derivatives;
  append_triangle(derivatives, size(), [&](int i, int j) { return d[i](d[j](smooth)); });
  plans[int(optimize::Order::hessian)].scalars = derivatives;

  std::vector<Id>& facts =
      plans[kFacts].scalars = {total_weight(graph).id, model.magnitude, model.is_constant};
  for (Id rule : model.invalid) facts.push_back(any(at(rule)).id);
  for (const ParameterSpecification& parameter : model.parameters) {
    facts.insert(facts.end(), {parameter.lower, parameter.upper});
    std::ranges::copy(parameter.guesses, std::back_inserter(plans[kGuesses].scalars));
  }
  for (const std::vector<Id>& start : model.starts)
    std::ranges::copy(start, std::back_inserter(plans[kStarts].scalars));
  plans[kPrior].scalars = {model.log_prior};
  plans[kDegenerate].scalars = {model.degenerate};
  plans[kReport].scalars = model.reported;
  for (Derivative& by : d) {
    for (Id estimate : model.reported) plans[kJacobian].scalars.push_back(by(at(estimate)).id);
  }
  plans[kApproach].scalars = model.approach;
  if (model.curve) add_least_squares(graph, plans);

  std::vector<Id> shared = derivatives;
  shared.insert(shared.end(), facts.begin(), facts.end());
  shared.push_back(model.degenerate);
  return std::make_unique<Program>(graph, model.columns, plans, shared);
}

std::unique_ptr<Program> RowModel::compile(Extra extra) const {
  Graph graph = specification_.graph;
  const auto at = [&](Id id) { return Expr{&graph, id}; };
  std::vector<Derivative> d = directions(graph, nullptr);
  const Expr term = at(specification_.log_density);
  Outputs plan;
  if (extra == Extra::scores) {
    plan.rows.push_back(term.id);
    for (Derivative& by : d) plan.rows.push_back(by(term).id);
  } else if (extra == Extra::outer_product) {
    append_triangle(plan.scalars, size(),
                    [&](int i, int j) { return apply(Op::sum, d[i](term) * d[j](term)); });
  } else if (const std::optional<Outcome>& outcome = specification_.outcome) {
    const Expr density = at(outcome->log_density);
    append_triangle(plan.scalars, size(), [&](int i, int j) {
      return apply(Op::sum, apply_like({.flag = outcome->discrete}, Op::expectation, at(outcome->lower),
                                       at(outcome->upper), density, d[i](density) * d[j](density)));
    });
  } else {
    throw std::invalid_argument(
        "the expected information needs the distribution of what is observed, which censoring leaves "
        "unknown, "
        "and a range of the data that no parameter sets");
  }
  return std::make_unique<Program>(graph, specification_.columns, std::span(&plan, 1));
}

const Program& RowModel::program(Extra extra) const {
  const std::lock_guard lock(extras_mutex_);
  std::unique_ptr<Program>& program = extras_[static_cast<int>(extra)];
  if (!program) program = compile(extra);
  return *program;
}

}  // namespace wilks::likelihood
