// From one start to a verdict, for any likelihood.
#pragma once

#include <optional>

#include "estimate/estimate.hpp"
#include "estimate/procedure.hpp"
#include "likelihood/likelihood.hpp"
#include "optimize/newton.hpp"

namespace wilks::estimate {

struct AscentOptions {
  Procedure procedure;
  bool from_maximum = false;  // the start is a closed form, and may lie on an edge
  std::vector<int> kinked;    // coordinates that stay where they start, and have no standard error
  double good_enough = 0;     // see Newton::run
  bool keep_history = false;
};

// Keeps its storage between ascents.
class Ascent {
 public:
  void run(likelihood::Likelihood& likelihood, const Vector& start, const AscentOptions& options,
           Estimate& out);

  // Where the last ascent without constraints ended, and the coordinates that it had stopped moving.
  const Vector& x() const { return search_.x; }
  const std::vector<int>& held() const { return held_; }

 private:
  // Why a coordinate no longer moves.
  enum class Hold {
    free,
    exact,        // at a kink or at an end of the support
    edge,         // at an edge of the space
    rounding,     // on the way to one, as far as the formula has digits
    bound,        // at a bound of the user's, from which it may be released
    meaningless,  // an edge has left it without effect
  };

  void hold(int i, Hold why, double reported);
  Status search();
  optimize::Stop finish(optimize::Objective& objective, const optimize::Observer& observer);
  std::optional<Status> judge(optimize::Stop stop);
  std::optional<Status> judge_maximum();
  std::optional<Status> judge_drift();
  std::optional<Status> judge_flat();
  Status judge_failure();
  std::optional<Status> judge_ways_to_edges();
  bool stop_short_of_rounding();
  bool release_a_bound();
  bool reach_the_support();
  bool is_on_boundary() const;
  bool evaluate(optimize::Order order = optimize::Order::hessian);
  void record();
  void report();

  likelihood::Likelihood* likelihood_ = nullptr;
  const AscentOptions* options_ = nullptr;
  Estimate* out_ = nullptr;
  optimize::Newton newton_;
  optimize::Search search_;
  std::vector<Hold> holds_;
  std::vector<int> held_;
  Vector start_x_, reported_x_, scratch_;
  Matrix covariance_, jacobian_;
};

}  // namespace wilks::estimate
