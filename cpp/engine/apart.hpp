// What a thread writes for every block must not share a cache line with what the others read, or two threads
// are slower than one.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace wilks::engine {

inline constexpr std::size_t kApart = 128;  // bytes: processors fetch lines in pairs

struct Gap {
  std::byte unused[kApart];
};

// Leaves a gap on both sides, which is quicker than an aligned allocation.
template <class T>
struct ApartAllocator {
  using value_type = T;
  ApartAllocator() = default;
  template <class U>
  ApartAllocator(const ApartAllocator<U>&) {}

  T* allocate(std::size_t count) {
    return reinterpret_cast<T*>(static_cast<std::byte*>(::operator new(count * sizeof(T) + 2 * kApart)) +
                                kApart);
  }
  void deallocate(T* first, std::size_t) { ::operator delete(reinterpret_cast<std::byte*>(first) - kApart); }
  bool operator==(const ApartAllocator&) const = default;
};

template <class T>
using ApartVector = std::vector<T, ApartAllocator<T>>;

}  // namespace wilks::engine
