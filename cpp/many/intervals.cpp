#include "many/intervals.hpp"

#include <atomic>

#include "engine/threads.hpp"
#include "inference/profiler.hpp"

namespace wilks::many {
namespace {

using Quantities = std::span<const inference::Quantity* const>;

bool is_same_loglik(double now, double before) {
  return std::abs(now - before) <= 1e-9 * std::abs(before) + 1e-6;
}

bool has_moved(double now, double before, double error) {
  return std::abs(now - before) >
         (std::isnan(error) ? 1e-6 * std::abs(before) + 1e-12 : 1e-12 * std::abs(before) + 1e-2 * error);
}

bool is_unchanged(const Batch& batch, const Questions& before, std::int64_t group, const Worker& worker,
                  const Estimate& estimate) {
  if (!estimate.is_maximum() || !is_same_loglik(estimate.loglik, before.loglik[group])) return false;
  for (int k = 0; k < estimate.estimates.size(); ++k) {
    const std::int64_t cell = worker.place_of(k) * batch.layout.count() + group;
    if (has_moved(estimate.estimates[k], before.estimates[cell], before.errors[cell])) return false;
  }
  return true;
}

// Calls answer(group, worker, estimate, seat, quantities). If that throws, it is called with no maximum.
template <class Answer>
bool answer_all(const Batch& batch, int threads, const Questions& questions, Answer answer) {
  std::atomic<bool> is_current = true;
  const auto visit = [&](std::int64_t group, Worker& worker, const Estimate& estimate, int seat) {
    if (estimate.status != Status::failed && !is_unchanged(batch, questions, group, worker, estimate))
      is_current = false;
    if (is_current) answer(group, worker, estimate, seat, questions.forms[questions.form_of[group]]);
  };
  for_each_fit(batch, threads, visit, [&](std::int64_t group) { return questions.form_of[group] >= 0; });
  return is_current;
}

}  // namespace

bool is_as_before(double loglik, const Vector& estimates, double earlier_loglik, const Vector& earlier,
                  const Vector& errors) {
  if (estimates.size() != earlier.size() || errors.size() != earlier.size()) return false;
  for (int k = 0; k < estimates.size(); ++k) {
    if (has_moved(estimates[k], earlier[k], errors[k])) return false;
  }
  return is_same_loglik(loglik, earlier_loglik);
}

bool measure_all(const Batch& batch, int threads, const Questions& questions, double* values,
                 double* errors) {
  const std::int64_t count = batch.layout.count();
  const auto answer = [&](std::int64_t cell, Worker& worker, const Estimate& estimate, int,
                          Quantities asked) {
    if (!estimate.is_maximum()) return;
    for (const inference::Quantity* quantity : asked) {
      if (quantity) {
        const auto found = inference::measure(*quantity, estimate, estimate.correlation, &worker.subject());
        values[cell] = found.value, errors[cell] = found.error;
      }
      cell += count;
    }
  };
  return answer_all(batch, threads, questions, answer);
}

bool profile_all(const Batch& batch, int threads, const Questions& questions, double drop,
                 std::span<const int> directions, double* ends, std::uint8_t* reaches) {
  struct Seat {
    Estimate top;  // a copy, since the profile searches the subject again
    inference::Profiler profiler;
  };
  threads = engine::thread_count(threads);
  std::vector<std::unique_ptr<Seat>> seats(threads);
  const std::int64_t count = batch.layout.count();
  const auto answer = [&](std::int64_t cell, Worker& worker, const Estimate& estimate, int at,
                          Quantities asked) {
    const bool has_top = estimate.is_maximum();
    if (!seats[at] || !has_top) seats[at] = std::make_unique<Seat>();
    Seat& seat = *seats[at];
    if (has_top) seat.profiler.begin(worker.subject(), seat.top = estimate, worker.procedure(), drop);
    for (const inference::Quantity* quantity : asked) {
      const inference::Ends found =
          quantity && has_top ? seat.profiler.ends(*quantity, directions) : inference::Ends();
      for (int side = 0; quantity && side < std::ssize(directions); ++side) {
        const inference::End& end = found.towards(directions[side]);
        const std::int64_t place = cell + side * std::ssize(asked) * count;
        ends[place] = end.reach < inference::Reach::undefined ? end.value : NAN;
        reaches[place] = static_cast<std::uint8_t>(end.reach);
      }
      cell += count;
    }
  };
  return answer_all(batch, threads, questions, answer);
}

}  // namespace wilks::many
