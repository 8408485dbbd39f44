// The end of a search, with its verdict.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "optimize/objective.hpp"

namespace wilks::estimate {

using optimize::Matrix;
using optimize::Vector;

// From the most to the least informative.
enum class Status { converged, boundary, unbounded, unidentified, failed, invalid, empty };

// A parameter that a verdict is about.
struct Culprit {
  int parameter;
  int direction = 0;  // where it was heading: -1, 1, or 0 if nowhere
};

struct Estimate {
  Status status = Status::failed;
  std::vector<Culprit> culprits;
  Matrix directions;   // without a maximum: in the coordinates, the way uphill or those that are flat
  std::string remark;  // why there is no maximum, where the status and the culprits cannot say it
  bool is_on_curved_ridge = false;  // unidentified, and seen to be level along it
  bool is_constant = false;         // the data are, and that is why there is no maximum

  double value = -INFINITY;  // of the objective
  double unreached = 0;      // the part of it that lies beyond `parameters`, on the way to an edge
  double loglik = NAN;
  double observations = 0;
  int iterations = 0;
  int newton_steps = 0;  // among them; a named method that converges by itself needs none
  int passes = 0;        // evaluations of the objective in that search

  Vector start, parameters;  // the model's own; finite, even where the estimate is not
  std::vector<int> held;     // those on an edge, a bound or a kink, or without meaning
  std::vector<int> limits;   // the chain of limits that leads to the model they belong to

  Vector estimates, errors;  // as reported
  Matrix correlation;        // unlike a covariance, it cannot overflow

  Vector multipliers;
  int active_constraints = 0;  // bounds included

  std::vector<double> history;  // for each iterate, the objective and the reported estimates

  bool is_maximum() const { return status <= Status::boundary; }

  // Values closer than this to its own are the same maximum.
  double tie() const { return 1e-7 * std::min(1.0, observations) + 1e-12 * (std::abs(value) + observations); }
};

}  // namespace wilks::estimate
