// From one start to a verdict, for any likelihood.
#pragma once

#include "estimate/estimate.hpp"
#include "estimate/procedure.hpp"
#include "estimate/trail.hpp"

namespace wilks::estimate {

struct AscentOptions {
  Procedure procedure;
  bool from_maximum = false;  // the start is a closed form, and may lie on an edge
  std::vector<int> kinked;    // coordinates that stay where they start, and have no standard error
  double good_enough = 0;     // see Newton::run
  bool keep_history = false;
  // Ends an ascent without constraints, as failed, at the first iterate for which it holds.
  std::function<bool(const Vector& x)> is_pointless;
};

// Keeps its storage between ascents.
class Ascent {
 public:
  void run(likelihood::Likelihood& likelihood, const Vector& start, const AscentOptions& options,
           Estimate& out);

  // Where the last ascent without constraints ended, and the coordinates that it had stopped moving.
  const Vector& x() const { return trail_.search.x; }
  const std::vector<int>& held() const { return trail_.held; }

 private:
  Status search();
  optimize::Stop finish(optimize::Objective& objective, const optimize::Observer& observer);
  void record();

  const AscentOptions* options_ = nullptr;
  Estimate* out_ = nullptr;
  Trail trail_;
  Vector scratch_;
  Matrix jacobian_;
};

}  // namespace wilks::estimate
