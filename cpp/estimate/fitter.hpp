// One fit of a row model: chooses the starts, climbs from them, and weighs the results against the limits.
#pragma once

#include "estimate/ascent.hpp"
#include "estimate/estimator.hpp"
#include "likelihood/row_likelihood.hpp"

namespace wilks::estimate {

struct FitOptions {
  Vector start;  // empty, or with NaN for the parameters that the user left open
  Procedure procedure;
  bool keep_history = false;
};

// Belongs to one thread, and keeps its storage between fits.
class Fitter {
 public:
  explicit Fitter(const Estimator& estimator);

  // Valid until the next fit.
  const Estimate& fit(const likelihood::Data& data, const FitOptions& options);

 private:
  void explore(const likelihood::Data& data, const FitOptions& options, double good_enough);
  void climb_by_name(const Vector& given);
  std::int64_t subsample_size() const;
  void climb_from_subsample(const FitOptions& options);
  void climb_from_rules(const Vector& given);
  void climb_from_guesses(const Vector& given);
  void climb_from(const Vector& origin, bool from_maximum = false);
  const Estimate& climb(const Vector& start, bool from_maximum = false);
  void climb_over_kinks(Estimate& result);
  void round_to_whole_numbers(Estimate& result);
  void consider_limit(int index);
  Estimate& add_result();
  Estimate& best();
  bool has_maximum() const;

  const Estimator& estimator_;
  const likelihood::Specification& model_;
  const bool has_choices_;
  likelihood::RowLikelihood likelihood_;
  Ascent ascent_;
  AscentOptions ascent_options_;
  std::vector<Estimate> results_;  // the first `found_` belong to this fit
  std::size_t found_ = 0;
  Vector start_;
  Matrix starts_;
  std::unique_ptr<Fitter> coarse_;
  std::vector<std::unique_ptr<Fitter>> limits_;
};

}  // namespace wilks::estimate
