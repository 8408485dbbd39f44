// A specification differentiated and compiled. It holds no data, and any number of fits may share it.
#pragma once

#include "engine/program.hpp"
#include "graph/derivative.hpp"
#include "likelihood/once.hpp"
#include "likelihood/specification.hpp"

namespace wilks::likelihood {

class RowModel {
 public:
  // The plans of the main program. Those of an Order come first, at its value, and yield the value, the
  // gradient and the Hessian's lower triangle by rows. An entry that involves a predictor is zero there, and
  // is instead a row output, in the same order, for the caller to sum with the designs.
  enum Plan {
    kFacts = 3,
    kStarts,
    kGuesses,
    kPrior,
    kDegenerate,
    kTooWide,
    kReport,
    kJacobian,
    kApproach,
    // For least squares: see optimize::Residuals. The first also yields the sigma that suits them.
    kSquares,
    kLinearised,
    kBend,
    // For a Trend: the normal equations of a weighted step, and the median size of a residual.
    kTrendStep,
    kTrendResidual,
    kPlanCount
  };

  // What kFacts yields before the rules, which each parameter's lower and upper end follow.
  enum Fact { kObservations, kMagnitude, kRange, kIsConstant, kFactCount };

  // Programs with one plan, compiled when first wanted: two triangles of information; the rows' scores, alone
  // or after their terms; the prior's slope and curvature for each parameter; and the bends and then the pull
  // of RowLikelihood::BiasTerms.
  enum class Extra { expected, outer_product, scores, terms_and_scores, prior, bias, count };

  // Derivatives are by the coordinates of coordinate.hpp, or with `natural`, by the parameters themselves.
  RowModel(Specification specification, bool natural);

  const Specification& specification() const { return specification_; }
  int size() const { return static_cast<int>(specification_.parameters.size()); }
  bool is_natural() const { return natural_; }

  // The design of a parameter that is a predictor, or -1.
  int design_of(int parameter) const;

  bool has_prior() const;

  // A coefficient's log prior and its two derivatives, row by row; null without a prior.
  const engine::Program* prior(int design) const { return priors_[design].get(); }

  const engine::Program& program() const { return *program_; }
  const engine::Program& program(Extra extra) const;

 private:
  std::vector<graph::Derivative> directions(graph::Graph& graph, graph::Hoister* hoister) const;
  template <class Entry>
  void add_triangle(engine::Outputs& plan, Entry entry) const;
  void add_least_squares(graph::Graph& graph, std::vector<engine::Outputs>& plans) const;
  void add_trend(graph::Graph& graph, std::vector<engine::Outputs>& plans) const;
  template <class Function>
  graph::Expr expectation(graph::Graph& graph, Function of_log_density) const;
  void add_bias_terms(graph::Graph& graph, engine::Outputs& plan) const;
  std::unique_ptr<engine::Program> compile() const;
  std::unique_ptr<engine::Program> compile(Extra extra) const;

  Specification specification_;
  bool natural_;
  std::unique_ptr<engine::Program> program_;
  std::vector<std::unique_ptr<engine::Program>> priors_;
  Once<engine::Program> extras_[static_cast<int>(Extra::count)];
};

}  // namespace wilks::likelihood
