#include "engine/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "watch/watch.hpp"

namespace wilks::engine {
namespace {

struct Job {
  const std::function<void(std::int64_t, int)>& task;
  std::int64_t count;
  int seats;
  watch::Watch* watcher = watch::Watch::current();
  int seats_taken = 1;
  std::atomic<std::int64_t> next = 0;
  std::atomic<int> helpers = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  void work(int seat) noexcept {
    try {
      for (std::int64_t index; (index = next++) < count;) {
        watch::checkpoint();
        task(index, seat);
      }
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

// The passes of a fit follow each other within microseconds, far sooner than a sleeping thread wakes.
template <class Done>
void spin_briefly(Done done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!done() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

class Pool {
 public:
  void run(Job& job) {
    {
      const std::lock_guard lock(mutex_);
      hire(job.seats - 1);
      open_.push_back(&job);
      has_open_ = true;
    }
    for (int seat = 1; seat < job.seats; ++seat) posted_.notify_one();
    job.work(0);
    std::unique_lock lock(mutex_);
    close(job);
    lock.unlock();
    spin_briefly([&] { return job.helpers == 0; });
    lock.lock();
    while (!finished_.wait_for(lock, std::chrono::milliseconds(10), [&] { return job.helpers == 0; })) {
      lock.unlock();
      watch::attend();
      lock.lock();
    }
  }

 private:
  void hire(int workers) {
    try {
      for (; workers_ < workers; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      // A container's limit on threads only makes the job slower.
    }
  }

  void close(Job& job) {
    std::erase(open_, &job);
    has_open_ = !open_.empty();
  }

  [[noreturn]] void serve() {
    for (;;) {
      spin_briefly([&] { return has_open_.load(); });
      std::unique_lock lock(mutex_);
      posted_.wait(lock, [&] { return !open_.empty(); });
      Job& job = *open_.front();
      const int seat = job.seats_taken++;
      if (job.seats_taken == job.seats) close(job);
      ++job.helpers;
      lock.unlock();
      {
        const watch::Watch::Guest guest(job.watcher);
        job.work(seat);
      }
      lock.lock();
      --job.helpers;
      finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  std::vector<Job*> open_;
  std::atomic<bool> has_open_ = false;
  int workers_ = 0;
};

// Never destroyed: its threads outlive main, and in a forked child they are gone while their locks are not.
Pool* pool = [] {
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
  return new Pool;
}();

std::atomic<int> default_threads = 0, quota = kMaxThreads;

int available_processors() {
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

void set_default_threads(int count, int most) { default_threads = count, quota = most; }

int thread_count(int requested) {
  if (requested <= 0) requested = default_threads;
  if (requested <= 0) requested = std::min<int>(available_processors(), quota);
  return std::clamp(requested, 1, kMaxThreads);
}

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t, int)>& task) {
  Job job{task, count, static_cast<int>(std::min<std::int64_t>(threads, count))};
  job.seats > 1 ? pool->run(job) : job.work(0);
  if (job.watcher && job.watcher->is_stopped()) throw watch::Interrupted();
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace wilks::engine
