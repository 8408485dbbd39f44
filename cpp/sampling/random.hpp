// Random numbers in streams, so that a result does not depend on which thread drew them.
#pragma once

#include <bit>
#include <cstdint>

namespace wilks::sampling {

// Blackman and Vigna's xoshiro256++.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) {
    std::uint64_t key = mix(mix(seed) + stream);
    for (std::uint64_t& word : state_) word = key = mix(key);
  }

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a, shifted = b << 17;
    c ^= a, d ^= b, b ^= c, a ^= d;
    c ^= shifted, d = std::rotl(d, 45);
    return result;
  }

  // Strictly between 0 and 1, and symmetric about a half.
  double uniform() { return static_cast<double>(static_cast<std::int64_t>(bits() >> 11 | 1)) * 0x1p-53; }

  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(static_cast<unsigned __int128>(bits()) * count >> 64);
  }

 private:
  // A step of SplitMix64.
  static std::uint64_t mix(std::uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }

  std::uint64_t state_[4];
};

}  // namespace wilks::sampling
