// The empirical likelihood of estimating equations on a table: its maximum, its profiles, their intervals.
#pragma once

#include "empirical/dual.hpp"

namespace wilks::empirical {

// Once it has its maximum, any number of threads may use it.
class Likelihood {
 public:
  enum class Verdict { converged, undefined, redundant, unidentified, failed };

  // The table's columns must outlive it.
  Likelihood(Equations equations, engine::Table table, int threads)
      : equations_(std::move(equations)), sample_(std::move(table)), threads_(threads) {}

  Verdict maximise(const Vector& start, bool one_by_one);

  // The redundant equation, or the undetermined parameters.
  const std::vector<int>& culprits() const { return culprits_; }

  Vector estimates() const { return best_.x.cwiseProduct(units_); }
  Vector errors() const { return errors_.cwiseProduct(units_); }

  // Against the empirical distribution. It is zero unless there are more equations than parameters.
  double log_ratio() const { return best_.at.value; }

  // The log-likelihood ratio against the maximum, with the `held` parameters at these values and the others
  // profiled out. Writes the rows' weights unless `weights` is null or the likelihood is zero.
  double profile(const std::vector<int>& held, const Vector& values, double* weights) const;

  // Where the profile of one parameter has fallen by `drop`, in the direction of the sign of `side`.
  double bound(int parameter, double drop, double side) const;

  const Equations& equations() const { return equations_; }
  std::int64_t rows() const { return sample_.table.rows; }

 private:
  Equations equations_;
  Sample sample_;
  int threads_;
  Vector units_, errors_;
  Point best_;
  std::vector<int> culprits_;
};

}  // namespace wilks::empirical
