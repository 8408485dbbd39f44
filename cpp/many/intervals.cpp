#include "many/intervals.hpp"

#include <atomic>

#include "engine/threads.hpp"
#include "inference/profiler.hpp"

namespace wilks::many {
namespace {

using Quantities = std::span<const inference::Quantity* const>;

// Calls answer(group, worker, estimate, seat, quantities). If that throws, it is called with no maximum.
template <class Answer>
bool answer_all(const Batch& batch, int threads, const Questions& questions, Answer answer) {
  std::atomic<bool> is_current = true;
  const auto visit = [&](std::int64_t group, Worker& worker, const Estimate& estimate, int seat) {
    const double before = questions.loglik[group];
    const bool is_same = std::abs(estimate.loglik - before) <= 1e-9 * std::abs(before) + 1e-6;
    if (!is_same && estimate.status != Status::failed) is_current = false;
    if (is_current) answer(group, worker, estimate, seat, questions.forms[questions.form_of[group]]);
  };
  for_each_fit(batch, threads, visit, [&](std::int64_t group) { return questions.form_of[group] >= 0; });
  return is_current;
}

}  // namespace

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
    for (int direction : directions) {
      for (const inference::Quantity* quantity : asked) {
        if (quantity) {
          const inference::End end = has_top ? seat.profiler.end(*quantity, direction) : inference::End();
          ends[cell] = end.reach < inference::Reach::undefined ? end.value : NAN;
          reaches[cell] = static_cast<std::uint8_t>(end.reach);
        }
        cell += count;
      }
    }
  };
  return answer_all(batch, threads, questions, answer);
}

}  // namespace wilks::many
