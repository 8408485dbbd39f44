// The loop over replicates of a model's data.
#pragma once

#include <functional>

#include "estimate/subject.hpp"
#include "sampling/random.hpp"

namespace wilks::inference {

// A way to make new data for a model. Any number of threads may share it.
class Resampling {
 public:
  // Belongs to one thread, and keeps its storage between replicates.
  class Seat {
   public:
    virtual ~Seat() = default;

    // The model on new data, which depend on `random` alone. Valid until the next call.
    // Its parameters mean what they do in an estimate from the original data.
    virtual estimate::Subject& next(sampling::Random& random) = 0;
  };

  virtual ~Resampling() = default;
  virtual std::unique_ptr<Seat> seat() const = 0;

  virtual bool allows_threads() const { return true; }
};

struct Replication {
  std::int64_t count;
  std::uint64_t seed;
  int threads;  // 0 for all processors, and 1 for the calling thread alone
};

// Visits each replicate once, in any order and on several threads. Each has a random stream of its own.
// `seat` is below engine::kMaxThreads, and no two visits share it at one time.
void for_each_replicate(const Resampling& resampling, const Replication& replication,
                        const std::function<void(std::int64_t index, estimate::Subject&, int seat)>& visit);

// Where to start on a replicate: at the estimate, except that the starting rules see to what is on an edge.
estimate::Vector warm_start(const estimate::Estimate& estimate);

// The highest value on each replicate, or NaN. Under a null, a ridge has one as well as a peak does.
estimate::Vector maxima(const Resampling& resampling, const estimate::Estimate& original,
                        const estimate::Procedure& procedure, const Replication& replication);

}  // namespace wilks::inference
