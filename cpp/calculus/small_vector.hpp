// A growing array of plain values that allocates only when it outgrows its inline storage.
#pragma once

#include <algorithm>
#include <memory>

namespace wilks::calculus {

template <class T, int kInline>
class SmallVector {
 public:
  SmallVector() {}
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;

  // New elements are not initialised.
  void resize(int size) {
    if (size > capacity_) {
      capacity_ = 2 * size;
      std::unique_ptr<T[]> larger(new T[capacity_]);
      std::copy_n(data_, size_, larger.get());
      heap_ = std::move(larger);
      data_ = heap_.get();
    }
    size_ = size;
  }

  void truncate(int size) { size_ = size; }

  void push_back(T value) {
    resize(size_ + 1);
    data_[size_ - 1] = value;
  }

  int size() const { return size_; }
  T& operator[](int i) { return data_[i]; }
  const T& operator[](int i) const { return data_[i]; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }

 private:
  T inline_[kInline];
  std::unique_ptr<T[]> heap_;
  T* data_ = inline_;
  int size_ = 0;
  int capacity_ = kInline;
};

}  // namespace wilks::calculus
