// The function table behind which the builds for each instruction set stay apart.
#pragma once

#include <string_view>

namespace wilks::kernels {

// Maps and jets read and write whole vectors: their arrays extend to a multiple of this many rows.
// Arrays need no alignment, and a row's result never depends on the other rows.
inline constexpr int kPadding = 8;

// out[i] = f(a[i], b[i], c[i]) for i < n. `out` may be one of the operands.
using Map = void (*)(double* out, const double* a, const double* b, const double* c, int n);

struct MapKernel {
  const char* name;
  // Bit k of the index says that operand k is one number for all rows.
  // With every operand such a number, the kernel writes out[0] alone.
  Map by_scalars[8];
};

inline constexpr int kMaxUnaryJetOrder = 4;
inline constexpr int kMaxJetOrder = 3;
inline constexpr int kJetOutputs = 64;

// Where a jet puts the partial derivative of orders (i, j, k) in its arguments.
constexpr int jet_output(int i, int j = 0, int k = 0) { return i + 4 * j + 16 * k; }

// A special function with its partial derivatives up to a total `order`. Null outputs are not wanted,
// and none overlaps an argument. `scalars` is as for maps.
using Jet = void (*)(double* const* out, const double* const* args, unsigned scalars, int order, int n);

struct JetKernel {
  const char* name;
  Jet run;
};

// Reduces exactly n >= 1 rows, whatever the padding holds. Unused operands are ignored.
using Reduce = double (*)(const double* a, const double* b, const double* c, int n);

struct ReduceKernel {
  const char* name;
  Reduce run;
};

// Look-ups in the active table. They throw std::invalid_argument for an unknown name.
const MapKernel& find_map(std::string_view name);
Jet find_jet(std::string_view name);
Reduce find_reduce(std::string_view name);

// out[i] = in[i] for exactly n rows.
void widen(double* out, const float* in, int n);

// "avx512", "avx2" or "baseline": the best that the processor has, unless WILKS_ISA names another.
const char* instruction_set();

}  // namespace wilks::kernels
