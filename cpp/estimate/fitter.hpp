// One fit of a row model: chooses the starts, on a subsample first, and weighs the results against the
// limits.
#pragma once

#include "estimate/climber.hpp"
#include "estimate/estimator.hpp"
#include "estimate/subject.hpp"

namespace wilks::estimate {

struct FitOptions {
  Vector start;  // empty, or with NaN for the parameters that the user left open
  Procedure procedure;
  bool keep_history = false;
};

// Belongs to one thread, and keeps its storage between fits.
class Fitter : public Subject {
 public:
  explicit Fitter(const Estimator& estimator);

  // Valid until the next fit. See Newton::run for `good_enough`.
  const Estimate& fit(const likelihood::Data& data, const FitOptions& options, double good_enough = 0);

  // Takes the data, as a fit does, for the calls below.
  void bind(const likelihood::Data& data) { likelihood_.bind(data); }

  likelihood::RowLikelihood& likelihood(std::span<const int> limits = {}) final;
  const Estimate& search(const Vector& start, const Procedure& procedure) final;

  const Estimator& estimator() const { return estimator_; }

 private:
  struct Limit {
    std::unique_ptr<Fitter> fitter;
    bool contends = true;  // no subsample has ruled it out
    double value = NAN;    // -inf if it has no maximum, and NaN if that is not known
  };

  const Estimate& search(const FitOptions& options, double good_enough);
  Fitter& fitter_of_limit(int index);
  bool sorts_subsample() const;
  std::int64_t subsample_size() const;
  bool fit_from_subsample();
  void climb_from_starts();
  void climb_by_name(const Vector& given);
  void climb_from_rules(const Vector& given);
  void climb_from_guesses(const Vector& given);
  void conclude();
  void consider_limit(int index);
  double value_at(const Vector& parameters);

  const Estimator& estimator_;
  const likelihood::Specification& model_;
  const FitOptions* options_ = nullptr;
  likelihood::RowLikelihood likelihood_;
  Climber climber_;
  Vector start_;
  Matrix starts_;
  std::unique_ptr<Fitter> coarse_;
  std::vector<Limit> limits_;
};

}  // namespace wilks::estimate
