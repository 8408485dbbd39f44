// Values as bytes, between processes that run the same build.
#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "optimize/objective.hpp"

namespace wilks::partitioned {

[[noreturn]] inline void refuse_message() {
  throw std::runtime_error("the client and the workers must run the same version of wilks");
}

class Writer {
 public:
  template <class... Values>
  Writer& operator()(const Values&... values) {
    return (put(values), ...), *this;
  }

  std::string bytes;

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (requires { value.data(); }) {
      put(static_cast<std::int64_t>(value.size()));
      if (value.size() > 0)
        bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof *value.data());
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
};

// A matrix must have its shape already.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : left_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <class T>
  T next() {
    T value;
    return get(value), value;
  }

 private:
  template <class T>
  void get(T& value) {
    if constexpr (requires { value.data(); }) {
      const auto size = next<std::int64_t>();
      if constexpr (!std::is_same_v<T, optimize::Matrix>) value.resize(size);
      if (size != static_cast<std::int64_t>(value.size())) refuse_message();
      copy_to(value.data(), size * sizeof *value.data());
    } else {
      copy_to(&value, sizeof value);
    }
  }

  void copy_to(void* out, std::size_t size) {
    if (size > left_.size()) refuse_message();
    if (size > 0) std::memcpy(out, left_.data(), size);
    left_.remove_prefix(size);
  }

  std::string_view left_;
};

}  // namespace wilks::partitioned
