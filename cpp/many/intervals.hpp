// Functions of the estimates in every group, with their errors and profile intervals.
//
// Each group is fitted again, which costs less than a profile and spares the memory of a million estimates.
#pragma once

#include "inference/quantity.hpp"
#include "many/batch.hpp"

namespace wilks::many {

// Groups that lack some estimates need the quantities in another form.
struct Questions {
  // Each form has as many quantities. One that is null has no meaning there.
  std::vector<std::vector<const inference::Quantity*>> forms;
  const std::int32_t* form_of;                // by group; negative to skip it
  const double *loglik, *estimates, *errors;  // as in Results, when they were first found
};

// Whether a group that is fitted again seems to have the same data. A shift or other units may leave the
// log-likelihood as it was, but not the estimates. Any that are NaN say nothing.
bool is_as_before(double loglik, const Vector& estimates, double earlier_loglik, const Vector& earlier,
                  const Vector& errors);

// Outputs have a row for each quantity and a column for each group. What is not found is left as it was.
// Both return false if the data no longer give those results.
bool measure_all(const Batch& batch, int threads, const Questions& questions, double* values, double* errors);

// The ends where the profile has fallen by `drop`, with their inference::Reach, for one direction after
// another.
bool profile_all(const Batch& batch, int threads, const Questions& questions, double drop,
                 std::span<const int> directions, double* ends, std::uint8_t* reaches);

}  // namespace wilks::many
