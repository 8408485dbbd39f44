#pragma once

#include <atomic>
#include <memory>

namespace wilks::likelihood {

// A value that is made when it is first wanted, by whichever thread finishes first. There is no lock, which a
// checkpoint or a forked child might find held.
template <class T>
class Once {
 public:
  ~Once() { delete kept_.load(); }

  // `make` returns a std::unique_ptr<T>.
  template <class Make>
  const T& get(Make make) const {
    const T* found = kept_;
    if (found) return *found;
    std::unique_ptr<T> made = make();
    return kept_.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
  }

 private:
  mutable std::atomic<const T*> kept_ = nullptr;
};

}  // namespace wilks::likelihood
