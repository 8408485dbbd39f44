// The function table behind which the builds for each instruction set stay apart.
#pragma once

#include <cstddef>
#include <cstdint>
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

// Matrix kernels work on one block of at most this many rows, held column by column. The bits of a result
// depend on the sizes alone, so sums over fixed chunks, added in order, are the same on any number of
// threads.
inline constexpr int kMaxMatrixRows = 256;

// Pointers to padded columns. What the padding holds never reaches a row or a sum.
struct Columns {
  const double* const* data;
  int count;
};

// A matrix where the caller keeps it. Strides are in bytes and may be zero or negative.
struct StridedMatrix {
  const char* data;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
  int columns;
  bool single;  // floats, not doubles
};

// Where a matrix may be other than zero. The zeros must be stored; they only save time.
enum class Shape { full, upper, lower };

// Small matrices are column-major, as in Eigen: entry (j, k) is at j + k * stride.
struct MatrixKernels {
  // out[j][i] = from(i, j) - centres[j] for the first n rows, and zeros in the padding. `centres` may be
  // null.
  void (*pack)(double* const* out, const StridedMatrix& from, const double* centres, int n);

  // out += A' diag(w) B, of a.count by b.count entries. `w` is a padded column, or null for ones.
  void (*add_cross_product)(double* out, std::ptrdiff_t stride, Columns a, Columns b, const double* w, int n);

  // out += A' diag(w) A in half the time. Only the lower triangle is touched.
  void (*add_gram)(double* out, std::ptrdiff_t stride, Columns a, const double* w, int n);

  // out = A M, for M of a.count by `out_count` entries. The padded columns of `out` are not those of A.
  void (*multiply)(double* const* out, int out_count, Columns a, const double* m, std::ptrdiff_t stride,
                   Shape shape, int n);
};

const MatrixKernels& matrix_kernels();

// Look-ups in the active table. They throw std::invalid_argument for an unknown name.
const MapKernel& find_map(std::string_view name);
Jet find_jet(std::string_view name);
Reduce find_reduce(std::string_view name);

// The commonest reductions, for callers outside a program.
double sum(const double* a, int n);
double dot(const double* a, const double* b, int n);
double least(const double* a, int n);
double greatest(const double* a, int n);

// out[i] = in[i] for exactly n rows.
struct Wideners {
  void (*f32)(double* out, const float* in, int n);
  void (*i32)(double* out, const std::int32_t* in, int n);
  void (*i64)(double* out, const std::int64_t* in, int n);
};
const Wideners& wideners();

// "avx512", "avx2" or "baseline": the best that the processor has, unless WILKS_ISA names another.
const char* instruction_set();

}  // namespace wilks::kernels
