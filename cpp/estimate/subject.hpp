// A model with its data: what inference is about, whatever the kind of likelihood.
#pragma once

#include <span>

#include "estimate/estimate.hpp"
#include "estimate/procedure.hpp"
#include "likelihood/likelihood.hpp"

namespace wilks::estimate {

// Belongs to one thread.
class Subject {
 public:
  virtual ~Subject() = default;

  // The likelihood at the end of a chain of limits, such as an estimate's, whose parameters it then takes.
  // Its coordinates must be anchored anew after this call and after a search.
  virtual likelihood::Likelihood& likelihood(std::span<const int> limits = {}) = 0;

  // A whole fit, with its starting rules and limits, that is valid until the next. `start` is empty, or holds
  // parameters of the whole model with NaN for those left open.
  virtual const Estimate& search(const Vector& start, const Procedure& procedure) = 0;
};

// Whether the data still give the estimate its value. They are the caller's, who may have changed them.
bool is_current(Subject& subject, const Estimate& estimate);

}  // namespace wilks::estimate
