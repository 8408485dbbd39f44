// A model for independent rows, as expressions of one graph.
#pragma once

#include <optional>

#include "graph/graph.hpp"
#include "likelihood/coordinate.hpp"

namespace wilks::likelihood {

using graph::Id;

struct ParameterSpecification {
  Id leaf = graph::kNone;                         // parameter i is the leaf of index i, or a predictor
  Id lower = graph::kNone, upper = graph::kNone;  // infinite constants, or expressions that may read the data
  Edge lower_edge = Edge::none, upper_edge = Edge::none;
  double least = -INFINITY, most = INFINITY;
  bool kinked = false;  // the likelihood may have a kink in it at the maximum
  bool whole = false;
  std::vector<double> choices;  // its only values, if any
  std::vector<Id> guesses;      // to combine where no starting rule works
};

// How a row's response is distributed, for expectations: a log-density in the variable of level 0.
struct Outcome {
  Id log_density, lower, upper;
  bool discrete;
  Id log_mass;  // of one further outcome, such as being censored; none if the density is the whole
  std::vector<std::pair<Id, Id>> rule;  // nodes and weights that make the integrals needless, if any
};

// A normal model whose mean is a curve.
struct LeastSquares {
  Id residual;  // over sigma if that is known, and else over the magnitude of the responses
  int sigma;    // its index, or -1
};

// A linear predictor. Its starts and guesses are values for all rows alike.
struct LinearSpecification {
  bool unit_free;  // its link makes a step of 1 a large change
  Id log_prior;    // of one coefficient, which is column 0; or none
};

// A predictor that moves or stretches the whole distribution. Starts and guesses then read it: they are those
// of the responses without its trend, and its own is added to that trend.
struct Trend {
  int parameter;
  Id residual;            // falls by what the predictor rises
  bool is_least_squares;  // so is the likelihood, and outliers keep their weight
};

struct Specification {
  graph::Graph graph;
  int columns = 0;
  int responses = 1;  // the first columns hold the response, or its two ends
  std::vector<ParameterSpecification> parameters;

  Id log_density = graph::kNone;  // of one row
  Id log_prior = graph::kNone;
  Id degenerate = graph::kNone;  // see Likelihood::is_degenerate
  std::vector<Id> outside;       // the row lies outside a support that moves with the parameters
  std::vector<Id> invalid;       // the row breaks a rule, whatever the parameters
  std::optional<Outcome> outcome;
  bool regular = true;  // no parameter is discrete, or an end of the support at which there is density

  Id magnitude = graph::kNone;    // of the responses
  Id range = graph::kNone;        // from the least of them to the greatest
  Id is_too_wide = graph::kNone;  // in units of their spread, some have no square
  Id is_constant = graph::kNone;  // the responses are all equal, so that a density can collapse onto them

  std::vector<std::vector<Id>> starts;
  bool closed_form = false;  // the one start is the maximum
  bool singular = false;     // the likelihood is infinite somewhere: a regular maximum beats a higher value

  std::vector<Id> reported;  // the estimates that users see, if they are not the parameters
  std::vector<Id> approach;  // of a limit: parameters of the larger model that come close to this one
  std::optional<LeastSquares> curve;
  std::vector<LinearSpecification> linear;  // by the index of the predictor's leaf, and of its design
  std::optional<Trend> trend;
};

}  // namespace wilks::likelihood
