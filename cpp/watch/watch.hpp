// Stopping a long call, and counting its progress. Outside a watched call, all of this does nothing.
#pragma once

#include <atomic>
#include <cstdint>

namespace wilks::watch {

// No std::exception, so that code which contains the failure of one task lets it through.
struct Interrupted {};

// Throws Interrupted if the call is to stop. It may run the caller's code, so hold no lock.
void checkpoint();
// A checkpoint at every fourth call, for the innermost loops.
void tick();
// A tick that counts one step of a search.
void count_step();

// Announces so many more units of work, such as groups or replicates, unless the caller has stated the total.
void expect(std::int64_t units);
// Counts finished units, from any thread of the call. Threads share the counter: count a batch at a time.
void advance(std::int64_t units = 1);

// Watches the thread that makes it, and those that work for it, until it is destroyed.
class Watch {
 public:
  Watch();
  Watch(const Watch&) = delete;
  virtual ~Watch();

  // The watch of the call that this thread works for, or null.
  static Watch* current();

  // Puts a thread of the pool under a watch, which may be null.
  class Guest {
   public:
    explicit Guest(Watch* watch);
    ~Guest();
  };

  bool is_stopped() const { return stopped_.load(std::memory_order_relaxed); }
  // Polls if that is due. Only on the watch's own thread.
  void attend() noexcept;

  std::atomic<std::int64_t> expected = 0, done = 0;
  std::int64_t steps = 0;  // of the watch's own thread

 private:
  // Called on the watch's own thread, some 25 times a second. Returns whether to go on.
  virtual bool poll() noexcept = 0;

  Watch* outer_;
  bool outer_is_own_;
  std::int64_t due_ = 0;  // in milliseconds
  std::atomic<bool> stopped_ = false;
};

// A checkpoint that does not throw, for a thread that must first wait for others.
void attend() noexcept;

}  // namespace wilks::watch
