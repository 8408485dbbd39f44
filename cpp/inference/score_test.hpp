// Rao's score statistic, which is also that of the Lagrange multipliers.
#pragma once

#include "likelihood/likelihood.hpp"

namespace wilks::inference {

// The first that exists of the others, in their order, is `automatic`.
enum class ScoreInformation { automatic, expected, observed, outer_product };

// The maximum under a null, as a point of the whole model.
struct NullPoint {
  optimize::Vector parameters;
  std::vector<int> held;    // those that may not leave it
  optimize::Matrix kept;    // gradients, by the estimates, of constraints that the whole model has too
  optimize::Vector inward;  // if the null is on a boundary, the gradient of what grows away from it
};

struct Score {
  double statistic;
  ScoreInformation information;
};

// Throws std::invalid_argument, with the reason, if there is no such statistic.
Score score_test(likelihood::Likelihood& likelihood, NullPoint null, ScoreInformation information);

}  // namespace wilks::inference
