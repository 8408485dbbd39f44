// The fits of the multivariate families, and what they share.
#pragma once

#include <functional>
#include <string>

#include "estimate/estimate.hpp"
#include "estimate/procedure.hpp"
#include "likelihood/likelihood.hpp"
#include "multivariate/sample.hpp"

namespace wilks::multivariate {

using estimate::Procedure;
using estimate::Status;

// A parameter, flattened: its fixed value, or else its start, which may be empty.
struct Slot {
  Vector value;
  bool is_fixed = false;
  double least = -INFINITY, most = INFINITY;  // only for a number

  bool is_given() const { return value.size() > 0; }
  bool is_fixed_at(double number) const { return is_fixed && value[0] == number; }
};

// What is wrong with some columns of a sample that has no estimate.
enum class Flaw {
  none,
  few_rows,
  constant,
  collinear,
  collapsing,
  unseen,
  never_together,
  same_rows,
  no_trials
};

struct Ellipse {
  double df = INFINITY;
  Vector centre;  // from the sample's origin
  Matrix factor;  // lower triangular, of the scatter matrix
};

struct Result : estimate::Estimate {
  std::int64_t rows = 0;  // that were used
  Flaw flaw = Flaw::none;
  std::vector<int> columns;
  // Stands in for the correlation of a closed form, which is far larger than the estimates.
  std::function<Matrix()> form_correlation;
  // What the parameters are counted from: for a normal or a t, an ellipse about an origin, and else a cell.
  Ellipse ellipse;
  Vector origin;
  int cell = 0;

  Result counted(std::int64_t its_rows, double its_observations) && {
    rows = its_rows, observations = its_observations;
    return std::move(*this);
  }
};

// How far from one the sum of a Dirichlet row may be.
double share_tolerance(const Sample& sample);

// Whether a closed form may answer.
inline bool is_plain(const Procedure& procedure) {
  return procedure.method == optimize::Method::automatic && !procedure.constraints;
}

// The result of a search, with its history.
Result ascend(likelihood::Likelihood& likelihood, const Vector& start, const Procedure& procedure);

// A maximum that needed no search.
Result exact_result(Status status, double loglik, Vector estimates, Vector errors);

// A verdict before any search, with NaN for so many estimates.
Result no_estimate(Status status, std::int64_t estimates, Flaw flaw = Flaw::none,
                   std::vector<int> columns = {});

// These throw a std::bad_alloc that gives the size, where otherwise the system would end the process.
void require_room_to_search(double parameters, double estimates);
void require_room_for_square(const std::string& what, double side, double copies);

}  // namespace wilks::multivariate
