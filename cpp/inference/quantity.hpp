// One number that is a function of a fit's estimates.
#pragma once

#include <map>

#include "estimate/derived.hpp"
#include "estimate/subject.hpp"
#include "likelihood/once.hpp"

namespace wilks::inference {

using estimate::Estimate;
using optimize::Matrix;
using optimize::Vector;

// Threads may share it.
class Quantity {
 public:
  // The nodes are by chain of limits. That of the empty chain serves for any that is not listed.
  Quantity(const graph::Graph& graph, const std::map<std::vector<int>, graph::Id>& nodes, int estimates);

  // See Derived::with_settings.
  Quantity(const Quantity& other, const std::vector<double>& settings);

  // Compiled when it is first asked for.
  const std::shared_ptr<const estimate::Derived>& at(const std::vector<int>& limits) const;

  // Whether it changes with the parameters, but only by jumps.
  bool is_stepped(const std::vector<int>& limits) const;

 private:
  struct Form {
    estimate::Formulas formulas;
    likelihood::Once<std::shared_ptr<const estimate::Derived>> compiled;
  };

  std::map<std::vector<int>, Form> forms_;
  int estimates_;
};

struct Measure {
  double value, error;
};

// The value, and its standard error by the delta method from the estimate's errors and this correlation.
// Only a quantity that reads the model's own parameters needs the subject. If the estimates do not show
// those, as at some limits, the error comes from the observed information, or is NaN unless `is_observed`.
Measure measure(const Quantity& quantity, const Estimate& estimate, const Matrix& correlation,
                estimate::Subject* subject, bool is_observed = true);

}  // namespace wilks::inference
