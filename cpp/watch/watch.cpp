#include "watch/watch.hpp"

#include <time.h>

#include <utility>

namespace wilks::watch {
namespace {

constexpr std::int64_t kPollMilliseconds = 40;

struct Thread {
  Watch* watch = nullptr;
  bool is_own = false;
  unsigned ticks = 0;
};
constinit thread_local Thread thread;

// The coarse clock takes a fifth of the time of the precise one.
std::int64_t milliseconds() {
  timespec now;
#ifdef CLOCK_MONOTONIC_COARSE
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
#else
  clock_gettime(CLOCK_MONOTONIC, &now);
#endif
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

}  // namespace

Watch::Watch() {
  Thread& own = thread;
  outer_ = std::exchange(own.watch, this);
  outer_is_own_ = std::exchange(own.is_own, true);
}

Watch::~Watch() { thread = {outer_, outer_is_own_}; }

Watch* Watch::current() { return thread.watch; }

Watch::Guest::Guest(Watch* watch) { thread = {watch}; }

Watch::Guest::~Guest() { thread = {}; }

void Watch::attend() noexcept {
  const std::int64_t now = milliseconds();
  if (now < due_ || is_stopped()) return;
  if (due_ == 0) return void(due_ = now + kPollMilliseconds);
  // What the poll runs is no part of this call.
  const Thread watched = std::exchange(thread, {});
  stopped_ = !poll();
  thread = watched;
  due_ = milliseconds() + kPollMilliseconds;
}

void attend() noexcept {
  if (thread.is_own) thread.watch->attend();
}

void checkpoint() {
  const Thread own = thread;
  if (own.is_own) own.watch->attend();
  if (own.watch && own.watch->is_stopped()) throw Interrupted();
}

void tick() {
  if (++thread.ticks % 4 == 0) checkpoint();
}

void count_step() {
  Thread& own = thread;
  if (own.is_own) ++own.watch->steps;
  if (++own.ticks % 4 == 0) checkpoint();
}

void expect(std::int64_t units) {
  if (thread.watch) thread.watch->expected += units;
}

void advance(std::int64_t units) {
  if (thread.watch) thread.watch->done += units;
}

}  // namespace wilks::watch
