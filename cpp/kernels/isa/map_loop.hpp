// Turns a function of vectors into a map kernel, with a loop for each mix of arrays and single numbers.
#pragma once

#include <utility>

#include "kernels/isa/simd.hpp"

namespace wilks::kernels::WILKS_ISA {

template <class Function>
inline constexpr int kArityOf = 0;
template <class Result, class... Operands>
inline constexpr int kArityOf<Result (*)(Operands...)> = sizeof...(Operands);

template <bool Scalar>
class Operand {
 public:
  WILKS_INLINE explicit Operand(const double* from) : rows_(from), number_(Scalar ? *from : 0.0) {}
  WILKS_INLINE Vec at(std::ptrdiff_t row) const { return Scalar ? number_ : load(rows_ + row); }

 private:
  const double* rows_;
  Vec number_;
};

template <auto Function, int Unroll>
struct OnePass {
  static constexpr int kArity = kArityOf<decltype(+Function)>;

  WILKS_INLINE static Vec vector(auto... operands) { return Function(operands...); }

  WILKS_INLINE static void rows(double* out, int n, auto... operands) {
    std::ptrdiff_t row = 0;
    if constexpr (Unroll > 1) {
      for (; row + (Unroll - 1) * kLanes < n; row += Unroll * kLanes) {
        Vec results[Unroll];
#pragma GCC unroll 8
        for (int k = 0; k < Unroll; ++k) results[k] = Function(operands.at(row + k * kLanes)...);
#pragma GCC unroll 8
        for (int k = 0; k < Unroll; ++k) store(out + row + k * kLanes, results[k]);
      }
    }
    for (; row < n; row += kLanes) store(out + row, Function(operands.at(row)...));
  }
};

template <auto Start, auto Finish>
struct TwoPasses {
  static constexpr int kArity = kArityOf<decltype(+Start)>;

  WILKS_INLINE static Vec vector(auto... operands) { return Finish(operands..., Start(operands...)); }

  WILKS_INLINE static void rows(double* out, int n, auto... operands) {
    in_two_passes(
        n, [=](std::ptrdiff_t row) { return Start(operands.at(row)...); },
        [=](std::ptrdiff_t row, auto state) { store(out + row, Finish(operands.at(row)..., state)); });
  }
};

template <class Loop, unsigned Scalars>
[[gnu::flatten]] void run_map(double* out, const double* a, const double* b, const double* c, int n) {
  const double* const operands[] = {a, b, c};
  [&]<int... K>(std::integer_sequence<int, K...>) {
    if constexpr (Scalars + 1 == 1u << sizeof...(K)) {
      *out = first_lane(Loop::vector(Vec(*operands[K])...));
    } else {
      Loop::rows(out, n, Operand<(Scalars >> K & 1) != 0>(operands[K])...);
    }
  }(std::make_integer_sequence<int, Loop::kArity>());
}

// Bits for operands that the function does not have are ignored.
template <class Loop>
constexpr MapKernel kernel_of(const char* name) {
  return [name]<unsigned... Scalars>(std::integer_sequence<unsigned, Scalars...>) {
    return MapKernel{name, {run_map<Loop, Scalars % (1u << Loop::kArity)>...}};
  }(std::make_integer_sequence<unsigned, 8>());
}

template <auto Function, int Unroll = 1>
constexpr MapKernel map_kernel(const char* name) {
  return kernel_of<OnePass<Function, Unroll>>(name);
}

// The map Finish(operands..., Start(operands...)).
template <auto Start, auto Finish>
constexpr MapKernel two_pass_kernel(const char* name) {
  return kernel_of<TwoPasses<Start, Finish>>(name);
}

}  // namespace wilks::kernels::WILKS_ISA
