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

void add_output(Outputs& plan, Expr value, bool by_row) {
  plan.scalars.push_back(by_row ? value.number(0).id : value.id);
  if (by_row) plan.rows.push_back(value.id);
}

Expr summed_unless(bool by_row, Expr term) { return by_row ? term : apply(Op::sum, term); }

// Expressions with zero in the place of each predictor.
std::vector<Id> scalars_of(Graph& graph, std::vector<Id> ids) {
  const Id zero = constant(graph, 0).id;
  std::ranges::replace_if(ids, [&](Id id) { return graph[id].op == Op::predictor; }, zero);
  return ids;
}

std::unique_ptr<Program> compile_prior(Graph graph, Id log_prior) {
  const Expr value{&graph, log_prior};
  Derivative d(leaf(graph, Op::column, 0), value.number(1));
  const Outputs plan{.rows = {value.id, d(value).id, d(d(value)).id}};
  return std::make_unique<Program>(graph, 1, std::span(&plan, 1));
}

}  // namespace

RowModel::RowModel(Specification specification, bool natural)
    : specification_(std::move(specification)), natural_(natural), program_(compile()) {
  for (const LinearSpecification& linear : specification_.linear) {
    const bool has_prior = linear.log_prior != graph::kNone;
    priors_.push_back(has_prior ? compile_prior(specification_.graph, linear.log_prior) : nullptr);
  }
}

int RowModel::design_of(int parameter) const {
  const graph::Node& leaf = specification_.graph[specification_.parameters[parameter].leaf];
  return leaf.op == Op::predictor ? leaf.index : -1;
}

bool RowModel::has_prior() const {
  return specification_.graph[specification_.log_prior].on_parameters() ||
         std::ranges::any_of(priors_, [](const auto& prior) { return prior != nullptr; });
}

// entry(i, j, by_row) for j <= i, by rows.
template <class Entry>
void RowModel::add_triangle(Outputs& plan, Entry entry) const {
  for (int i = 0; i < size(); ++i) {
    for (int j = 0; j <= i; ++j) {
      const bool by_row = design_of(i) >= 0 || design_of(j) >= 0;
      add_output(plan, entry(i, j, by_row), by_row);
    }
  }
}

// The units of real parameters are inputs too, after the parameters.
std::vector<Derivative> RowModel::directions(Graph& graph, graph::Hoister* hoister) const {
  std::vector<Derivative> result;
  for (int i = 0; i < size(); ++i) {
    const ParameterSpecification& parameter = specification_.parameters[i];
    const Expr self{&graph, parameter.leaf}, unit = leaf(graph, Op::parameter, size() + i);
    const bool is_unit_free = design_of(i) >= 0 && specification_.linear[design_of(i)].unit_free;
    result.emplace_back(self,
                        natural_ || is_unit_free
                            ? self.number(1)
                            : rate(self, {&graph, parameter.lower}, {&graph, parameter.upper}, unit),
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
  add_triangle(plans[kLinearised], [&](int i, int j, bool) { return apply(Op::sum, d[i](r) * d[j](r)); });
}

// Beyond a size, which is an input after the units, a residual pulls no harder. An infinite one has no say.
void RowModel::add_trend(Graph& graph, std::vector<Outputs>& plans) const {
  const int own = specification_.trend->parameter;
  const Expr residual{&graph, specification_.trend->residual}, distance = apply(Op::abs, residual);
  const Expr most = leaf(graph, Op::parameter, 2 * size()), zero = residual.number(0);
  const Expr weight = where(less(distance, most), residual.number(1),
                            where(less(distance, residual.number(INFINITY)), most / distance, zero));
  for (int i = 0; i < size(); ++i)
    add_output(plans[kTrendStep], i == own ? guarded(weight, residual) : zero, design_of(i) >= 0);
  add_triangle(plans[kTrendStep], [&](int i, int j, bool) { return i == own && j == own ? weight : zero; });
  plans[kTrendResidual].scalars = {apply(Op::quantile, distance, residual.number(0.5)).id};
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
  Outputs derivatives{{value.id}};
  plans[int(optimize::Order::value)] = derivatives;
  const auto target = [&](bool by_row) { return by_row ? at(model.log_density) : smooth; };
  for (int i = 0; i < size(); ++i)
    add_output(derivatives, d[i](target(design_of(i) >= 0)), design_of(i) >= 0);
  plans[int(optimize::Order::gradient)] = derivatives;
  add_triangle(derivatives, [&](int i, int j, bool by_row) {
    // A predictor comes first, to share the steps of its slope.
    return design_of(i) >= 0 ? d[j](d[i](target(by_row))) : d[i](d[j](target(by_row)));
  });
  plans[int(optimize::Order::hessian)] = derivatives;

  std::vector<Id>& facts =
      plans[kFacts].scalars = {total_weight(graph).id, model.magnitude, model.range, model.is_constant};
  for (Id rule : model.invalid) facts.push_back(any(at(rule)).id);
  for (const ParameterSpecification& parameter : model.parameters) {
    facts.insert(facts.end(), {parameter.lower, parameter.upper});
    std::ranges::copy(parameter.guesses, std::back_inserter(plans[kGuesses].scalars));
  }
  for (const std::vector<Id>& start : model.starts)
    std::ranges::copy(start, std::back_inserter(plans[kStarts].scalars));
  plans[kPrior].scalars = {model.log_prior};
  plans[kDegenerate].scalars = {model.degenerate};
  plans[kTooWide].scalars = {model.is_too_wide};
  plans[kReport].scalars = scalars_of(graph, model.reported);
  for (Derivative& by : d) {
    for (Id estimate : plans[kReport].scalars) plans[kJacobian].scalars.push_back(by(at(estimate)).id);
  }
  plans[kApproach].scalars = scalars_of(graph, model.approach);
  if (model.curve) add_least_squares(graph, plans);
  if (model.trend) add_trend(graph, plans);

  std::vector<Id> shared = derivatives.scalars;
  shared.insert(shared.end(), facts.begin(), facts.end());
  shared.push_back(model.degenerate);
  return std::make_unique<Program>(graph, model.columns, plans, shared);
}

// The mean over a row's response of a function of its log-density.
template <class Function>
Expr RowModel::expectation(Graph& graph, Function of_log_density) const {
  const std::optional<Outcome>& outcome = specification_.outcome;
  if (!specification_.regular) {
    throw std::invalid_argument(
        "the model is not regular, and has no expected information: a parameter is an end of the range of "
        "the data, a whole number or one of a finite set");
  }
  if (!outcome) {
    throw std::invalid_argument(
        "the expected information depends on how the censoring came about, which the data do not say unless "
        "Censored.below or Censored.above gives every row its limit");
  }
  const Expr density{&graph, outcome->log_density}, lower{&graph, outcome->lower},
      upper{&graph, outcome->upper};
  if (!outcome->rule.empty()) {
    Expr total = density.number(0);
    for (const auto& [node, weight] : outcome->rule) {
      total = total + guarded({&graph, weight}, substitute(of_log_density(density), 0, {&graph, node}));
    }
    return total;
  }
  const graph::Term binder{.flag = outcome->discrete};
  const Expr mean = apply_like(binder, Op::expectation, lower, upper, density, of_log_density(density));
  if (outcome->log_mass == graph::kNone) return mean;
  const Expr apart{&graph, outcome->log_mass};
  return guarded(exp(apart), of_log_density(apart)) +
         guarded(exp(apply_like(binder, Op::log_mass, lower, upper, density)), mean);
}

// Bartlett's identity gives the mean of the third derivatives exactly, and turns the pull on parameter r into
// -E[l_r (l_s l_t + l_st)] V_st / 2. Summing over s and t inside leaves one integral for each parameter.
// The triangle of V is an input after the bend's direction, and where it differs by row, comes from
// Leverages.
void RowModel::add_bias_terms(Graph& graph, Outputs& plan) const {
  std::vector<Derivative> d = directions(graph, nullptr);
  const auto half_trace = [&](auto entry) {
    Expr total = constant(graph, 0);
    int input = 3 * size(), leverage = static_cast<int>(specification_.linear.size());
    for (int i = 0; i < size(); ++i) {
      for (int j = 0; j <= i; ++j, ++input) {
        const bool by_row = design_of(i) >= 0 || design_of(j) >= 0;
        const Expr v = by_row ? leaf(graph, Op::predictor, leverage++) : leaf(graph, Op::parameter, input);
        if (const Expr term = entry(i, j); !term.is(0)) total = total + (i == j ? 0.5 * v : v) * term;
      }
    }
    return total;
  };

  std::vector<Id> reported = specification_.reported;
  for (int i = 0; specification_.reported.empty() && i < size(); ++i) {
    reported.push_back(specification_.parameters[i].leaf);
  }
  for (Id id : scalars_of(graph, reported)) {
    plan.scalars.push_back(half_trace([&](int i, int j) { return d[i](d[j]({&graph, id})); }).id);
  }
  for (int r = 0; r < size(); ++r) {
    const Expr pull = -expectation(graph, [&](Expr l) {
      return d[r](l) * half_trace([&](int i, int j) { return d[i](l) * d[j](l) + d[i](d[j](l)); });
    });
    add_output(plan, summed_unless(design_of(r) >= 0, pull), design_of(r) >= 0);
  }
}

std::unique_ptr<Program> RowModel::compile(Extra extra) const {
  Graph graph = specification_.graph;
  const auto at = [&](Id id) { return Expr{&graph, id}; };
  std::vector<Derivative> d = directions(graph, nullptr);
  const Expr term = at(specification_.log_density);
  Outputs plan;
  if (extra == Extra::scores || extra == Extra::terms_and_scores) {
    if (extra == Extra::terms_and_scores) plan.rows.push_back(term.id);
    for (Derivative& by : d) plan.rows.push_back(by(term).id);
  } else if (extra == Extra::outer_product) {
    add_triangle(plan,
                 [&](int i, int j, bool by_row) { return summed_unless(by_row, d[i](term) * d[j](term)); });
  } else if (extra == Extra::expected) {
    add_triangle(plan, [&](int i, int j, bool by_row) {
      return summed_unless(by_row, expectation(graph, [&](Expr l) { return d[i](l) * d[j](l); }));
    });
  } else if (extra == Extra::prior) {
    for (int i = 0; i < size(); ++i) {
      const Expr self = at(specification_.parameters[i].leaf);
      const Expr slope = Derivative(self, self.number(1))(at(specification_.log_prior));
      plan.scalars.insert(plan.scalars.end(), {(slope * d[i](self)).id, (d[i](slope) * d[i](self)).id});
    }
  } else {
    add_bias_terms(graph, plan);
  }
  return std::make_unique<Program>(graph, specification_.columns, std::span(&plan, 1));
}

const Program& RowModel::program(Extra extra) const {
  return extras_[static_cast<int>(extra)].get([&] { return compile(extra); });
}

}  // namespace wilks::likelihood
