#include "many/batch.hpp"

#include "engine/threads.hpp"
#include "watch/watch.hpp"

namespace wilks::many {
namespace {

// On fewer rows, a fit makes poor use of several threads.
constexpr std::int64_t kLeastLargeRows = 1 << 15;
constexpr std::int64_t kMostGroupsInTask = 256, kTasksForThread = 32;

void visit_one(const Batch& batch, std::unique_ptr<Worker>& worker, std::int64_t group, int threads, int seat,
               const Visit& visit) {
  if (!worker) worker = batch.worker();
  try {
    visit(group, *worker, worker->fit(group, threads), seat);
  } catch (const std::exception&) {
    worker = batch.worker();  // the old one may be half way through something
    visit(group, *worker, {}, seat);
  }
}

}  // namespace

void for_each_fit(const Batch& batch, int threads, const Visit& visit,
                  const std::function<bool(std::int64_t)>& is_wanted) {
  threads = engine::thread_count(threads);
  const Layout& layout = batch.layout;
  const std::int64_t count = layout.count();
  std::vector<std::unique_ptr<Worker>> workers(threads);
  watch::expect(count);

  // A group that would keep one thread long after the others have ended gets them all.
  const std::int64_t large = std::max(kLeastLargeRows, layout.all_rows() / (8 * threads));
  for (std::int64_t group = 0; group < count; ++group) {
    if (layout.rows(group) <= large) continue;
    if (!is_wanted || is_wanted(group)) visit_one(batch, workers[0], group, threads, 0, visit);
    watch::advance();
  }
  workers[0].reset();

  const auto length = std::clamp<std::int64_t>(count / (kTasksForThread * threads), 1, kMostGroupsInTask);
  // Tasks also end after a share of the rows, since sorted keys may put the long groups side by side.
  std::vector<std::int64_t> firsts{0};
  const std::int64_t most_rows = layout.all_rows() / (kTasksForThread * threads);
  for (std::int64_t group = 0, rows = 0; group < count; ++group) {
    rows += layout.rows(group);
    if (group + 1 - firsts.back() < length && rows <= most_rows && group + 1 < count) continue;
    firsts.push_back(group + 1);
    rows = 0;
  }
  engine::parallel_for(std::ssize(firsts) - 1, threads, [&](std::int64_t task, int seat) {
    std::int64_t done = 0;
    for (std::int64_t group = firsts[task]; group < firsts[task + 1]; ++group) {
      if (layout.rows(group) > large) continue;
      if (!is_wanted || is_wanted(group)) visit_one(batch, workers[seat], group, 1, seat, visit);
      ++done;
    }
    watch::advance(done);
  });
}

void fit_all(const Batch& batch, int threads, const Results& out) {
  const std::int64_t count = batch.layout.count();
  for_each_fit(batch, threads, [&](std::int64_t group, Worker& worker, const Estimate& estimate, int) {
    out.status[group] = static_cast<std::uint8_t>(estimate.status);
    out.observations[group] = estimate.observations;
    out.loglik[group] = estimate.is_maximum() ? estimate.loglik : NAN;
    for (int k = 0; k < batch.size; ++k)
      out.estimates[k * count + group] = out.errors[k * count + group] = NAN;
    for (int k = 0; k < batch.hidden_count; ++k) out.hidden[k * count + group] = NAN;
    if (!estimate.is_maximum()) return;
    for (int k = 0; k < estimate.estimates.size(); ++k) {
      const std::int64_t cell = worker.place_of(k) * count + group;
      out.estimates[cell] = estimate.estimates[k], out.errors[cell] = estimate.errors[k];
    }
    if (estimate.status == Status::converged) worker.write_hidden(estimate, out.hidden + group, count);
  });
}

}  // namespace wilks::many
