// A pool that serves concurrent callers, sleeps when idle and starts afresh in a forked child.
#pragma once

#include <cstdint>
#include <functional>

namespace wilks::engine {

inline constexpr int kMaxThreads = 256;

// The default is `count`, or for 0 the processors that this process may use, up to `most`.
void set_default_threads(int count, int most);

// How many threads `requested` means: itself, or for 0 the default.
int thread_count(int requested);

// Runs task(index, seat) for every index below `count`, on the calling thread (seat 0) and up to
// `threads - 1` others. No two running tasks share a seat. The first exception ends the work and is rethrown.
// A checkpoint (watch/watch.hpp) comes before each task.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t, int)>& task);

}  // namespace wilks::engine
