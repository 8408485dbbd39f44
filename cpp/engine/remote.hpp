// Stands in for rows that other processes hold. Whatever loops over a table's rows asks it instead, and gets
// what the loop would have given. Each call is a round of messages.
#pragma once

#include <stdexcept>

#include "engine/evaluator.hpp"

namespace wilks::engine {

// A pass with all that it reads but the rows.
struct Trip {
  const Program& program;
  const Pass& pass;
  std::span<double> scalars;
  PredictorSource* predictors;
};

// Several threads may ask at once.
class Remote {
 public:
  virtual ~Remote() = default;

  // Writes the pass's totals among the scalars, and fills the sums, if any.
  virtual void add_up(const Trip& trip, Summable* sums) = 0;
  virtual void fill(const Trip& trip, Window& window) = 0;
  virtual std::vector<double> neighbours(int responses, double centre, std::size_t count) = 0;
};

[[noreturn]] inline void refuse_rows() {
  throw std::invalid_argument(
      "this needs the rows one by one, but they stay on Dask's workers, which send only sums; if the data "
      "fit in memory, call .compute() on them and fit that");
}

}  // namespace wilks::engine
