#include "inference/replicates.hpp"

#include <algorithm>

#include "engine/threads.hpp"
#include "watch/watch.hpp"

namespace wilks::inference {

void for_each_replicate(const Resampling& resampling, const Replication& replication,
                        const std::function<void(std::int64_t, estimate::Subject&, int)>& visit) {
  const int threads = resampling.allows_threads() ? engine::thread_count(replication.threads) : 1;
  std::vector<std::unique_ptr<Resampling::Seat>> seats(threads);
  watch::expect(replication.count);
  // A thread takes a run of them, since neighbours write their results into one cache line.
  const std::int64_t run = std::clamp<std::int64_t>(replication.count / (32 * threads), 1, 16);
  engine::parallel_for((replication.count + run - 1) / run, threads, [&](std::int64_t k, int seat) {
    if (!seats[seat]) seats[seat] = resampling.seat();
    for (std::int64_t index = k * run; index < std::min(k * run + run, replication.count); ++index) {
      watch::checkpoint();
      sampling::Random random(replication.seed, index);
      visit(index, seats[seat]->next(random), seat);
      watch::advance();
    }
  });
}

estimate::Vector warm_start(const estimate::Estimate& estimate) {
  if (!estimate.limits.empty()) return {};
  estimate::Vector start = estimate.parameters;
  for (int i : estimate.held) start[i] = NAN;
  return start.array().isNaN().all() ? estimate::Vector() : start;
}

estimate::Vector maxima(const Resampling& resampling, const estimate::Estimate& original,
                        const estimate::Procedure& procedure, const Replication& replication) {
  const estimate::Vector start = warm_start(original);
  estimate::Vector values(replication.count);
  for_each_replicate(resampling, replication, [&](std::int64_t index, estimate::Subject& subject, int) {
    const estimate::Estimate& found = subject.search(start, {.constraints = procedure.constraints});
    values[index] = found.is_maximum() || found.status == estimate::Status::unidentified ? found.value : NAN;
  });
  return values;
}

}  // namespace wilks::inference
