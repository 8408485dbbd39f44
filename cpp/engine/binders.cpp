#include "engine/binders.hpp"

#include <algorithm>
#include <cmath>

#include "calculus/quadrature.hpp"
#include "calculus/roots.hpp"
#include "engine/frame.hpp"

namespace wilks::engine {

using graph::Graph;
using graph::Id;
using graph::Op;

namespace {

static_assert(calculus::kMaxPoints <= kBlockRows && kBlockRows <= calculus::kMaxRoots);

// The expressions under a group of binders, split where they stop depending on the variable.
struct Body {
  Body(const Graph& graph, const std::vector<Id>& binders) {
    const graph::Node& first = graph[binders[0]];
    level = first.index;
    roots.assign(first.args.begin() + graph::first_body_argument(first.op),
                 first.args.begin() + (first.op == Op::root ? 5 : 3));
    for (Id id : binders) {
      if (graph[id].op == Op::expectation) roots.push_back(graph[id].args[3]);
    }
    const auto is_inner = [&](Id id) { return graph[id].varies >= graph::on_variable(level); };
    for (Id id : reachable(graph, roots, [&](Id user, int) { return is_inner(user); })) {
      (is_inner(id) || graph[id].op == Op::constant ? inner : captures).push_back(id);
    }
  }

  // Copies the body, with the variable as column 0 and capture k as column 1 + k or as parameter k.
  template <class AsColumn>
  std::vector<Id> copy(const Graph& from, Graph& to, AsColumn as_column) const {
    std::unordered_map<Id, Id> copies;
    for (int k = 0; k < std::ssize(captures); ++k) {
      copies[captures[k]] = as_column(k) ? to.intern({.op = Op::column, .index = 1 + k})
                                         : to.intern({.op = Op::parameter, .index = k});
    }
    for (Id id : inner) {
      graph::Term term = from[id];
      for (int k = 0; k < term.arity(); ++k) term.args[k] = copies.at(term.args[k]);
      copies[id] =
          to.intern(term.op == Op::variable && term.index == level ? graph::Term{.op = Op::column} : term);
    }
    std::vector<Id> copied;
    for (Id id : roots) copied.push_back(copies.at(id));
    return copied;
  }

  int level;
  std::vector<Id> roots, inner, captures;
};

// What integrals and roots share: a program for the body, and inputs that may each be one number.
class BinderCall : public Call {
 protected:
  // A body's program, ready to run on points.
  struct Runner : State {
    explicit Runner(const Program& body)
        : program(body), scalars(body.scalars), frame(body, scalars.data()) {}

    void set_parameters(const double* values) {
      for (const Program::Input& input : program.parameters) scalars[input.scalar] = values[input.index];
      frame.run_scalars(program.plans.back().stages[0].scalar_steps);
    }

    const double* const* run(int plan, const double* at, int n) {
      std::copy_n(at, n, points[0]);
      pad(points[0], n);
      frame.set_column(0, points[0]);
      return frame.run_rows(program.plans[plan].stages[0].pass, n);
    }

    const Program& program;
    std::vector<double> scalars;
    Frame frame;
    Registers points{1};
  };

  BinderCall(const Graph& graph, const std::vector<Id>& binders) : discrete_(graph[binders[0]].flag) {
    for (Id id : binder_inputs(graph, binders)) is_scalar_.push_back(graph[id].is_scalar());
  }

  double input(const double* const* args, std::size_t k, int row) const {
    return args[k][is_scalar_[k] ? 0 : row];
  }

  bool discrete_;
  std::vector<bool> is_scalar_;
  std::unique_ptr<Program> program_;
};

class IntegralCall final : public BinderCall {
 public:
  IntegralCall(const Graph& graph, const std::vector<Id>& binders) : BinderCall(graph, binders) {
    Graph body;
    const std::vector<Id> roots = Body(graph, binders).copy(graph, body, [](int) { return false; });
    const Outputs plans[] = {{.rows = {roots[0]}}, {.rows = roots}};
    program_ = std::make_unique<Program>(body, 1, plans);
    for (Id id : binders) results_.push_back(graph[id].op == Op::expectation ? ++factors_ : 0);
  }

  void run(std::unique_ptr<State>& state, double* const* out, const double* const* args,
           int n) const override {
    if (!state) state = std::make_unique<Density>(*program_);
    Density& density = static_cast<Density&>(*state);
    const bool single = std::ranges::find(is_scalar_, false) == is_scalar_.end();
    const int padded = single ? 1 : (n + kernels::kPadding - 1) / kernels::kPadding * kernels::kPadding;
    for (std::size_t k = 0; k < results_.size(); ++k) std::fill_n(out[k], padded, NAN);
    std::vector<double> inputs(is_scalar_.size()), previous, values(1 + factors_);
    for (int row = 0; row < n; ++row) {
      if (std::isnan(input(args, 0, row)) || std::isnan(input(args, 1, row))) continue;
      for (std::size_t k = 0; k < inputs.size(); ++k) inputs[k] = input(args, k, row);
      if (inputs != previous) {  // rows often share one limit of censoring
        density.set_parameters(inputs.data() + 2);
        values[0] =
            calculus::integrate(density, inputs[0], inputs[1], discrete_, std::span(values).subspan(1));
        previous = inputs;
      }
      for (std::size_t k = 0; k < results_.size(); ++k) out[k][row] = values[results_[k]];
    }
  }

 private:
  struct Density final : Runner, calculus::Integrand {
    using Runner::Runner;
    const double* log_density(const double* at, int n) override { return run(0, at, n)[0]; }
    const double* const* log_density_and_factors(const double* at, int n) override { return run(1, at, n); }
  };

  int factors_ = 0;
  std::vector<int> results_;  // 0 for the mass, 1 + k for factor k
};

class RootCall final : public BinderCall {
 public:
  RootCall(const Graph& graph, const std::vector<Id>& binders) : BinderCall(graph, binders) {
    Graph body;
    const auto as_column = [&](int k) { return !is_scalar_[kBounds + k]; };
    const Outputs plans[] = {{.rows = Body(graph, binders).copy(graph, body, as_column)}};
    program_ = std::make_unique<Program>(body, 1 + is_scalar_.size() - kBounds, plans);
  }

  void run(std::unique_ptr<State>& state, double* const* out, const double* const* args,
           int n) const override {
    if (!state) state = std::make_unique<Function>(*program_);
    Function& function = static_cast<Function&>(*state);
    std::vector<double> parameters;
    for (std::size_t k = kBounds; k < is_scalar_.size(); ++k) {
      parameters.push_back(args[k][0]);
      function.frame.set_column(1 + k - kBounds, args[k]);
    }
    function.set_parameters(parameters.data());
    function.rows = n;
    double bounds[kBounds][kBlockRows];
    for (std::size_t k = 0; k < kBounds; ++k) {
      for (int row = 0; row < n; ++row) bounds[k][row] = input(args, k, row);
    }
    calculus::find_roots(function, bounds[0], bounds[1], bounds[2], discrete_, out[0], n);
    if (std::ranges::find(is_scalar_, false) != is_scalar_.end()) pad(out[0], n);
  }

 private:
  static constexpr std::size_t kBounds = 3;  // lower, upper, guess

  struct Function final : Runner, calculus::Increasing {
    using Runner::Runner;
    Values evaluate(const double* at) override {
      const double* const* results = run(0, at, rows);
      return {results[0], results[1]};
    }
    int rows = 0;
  };
};

}  // namespace

std::vector<Id> binder_inputs(const Graph& graph, const std::vector<Id>& binders) {
  const graph::Node& first = graph[binders[0]];
  std::vector<Id> inputs(first.args.begin(), first.args.begin() + graph::first_body_argument(first.op));
  const Body body(graph, binders);
  inputs.insert(inputs.end(), body.captures.begin(), body.captures.end());
  return inputs;
}

std::unique_ptr<Call> make_binder_call(const Graph& graph, const std::vector<Id>& binders) {
  if (graph[binders[0]].op == Op::root) return std::make_unique<RootCall>(graph, binders);
  return std::make_unique<IntegralCall>(graph, binders);
}

}  // namespace wilks::engine
