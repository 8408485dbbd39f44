// Packing and products of a block of columns, in tiles that fit the vector registers.
#include <cstring>

#include "kernels/isa/groups.hpp"
#include "kernels/isa/simd.hpp"

#define WILKS_UNROLL _Pragma("GCC unroll 32")

namespace wilks::kernels::WILKS_ISA {
namespace {

using std::ptrdiff_t;

// A tile's sums and one of its sides must stay in registers: x86 has 16 of them before AVX-512.
constexpr int kTile = XSIMD_WITH_AVX512F || XSIMD_WITH_NEON64 ? 4 : 3;

constexpr int kPrefetchNumbers = 1024;

// Calls body.operator()<size>() for a size from 1 to Most.
template <int Most, class Body>
WILKS_INLINE void with_size(int size, Body body) {
  if constexpr (Most > 1) {
    if (size < Most) return with_size<Most - 1>(size, body);
  }
  body.template operator()<Most>();
}

// Of each two neighbouring runs of `Run` lanes, the first or the second, from a and from b in turn.
template <int Run, bool Second, std::uint64_t... Lane>
WILKS_INLINE Vec interleave(Vec a, Vec b, std::integer_sequence<std::uint64_t, Lane...>) {
  using Order = xsimd::batch_constant<std::uint64_t, Vec::arch_type,
                                      ((Lane & Run ? kLanes + Lane - Run : Lane) + (Second ? Run : 0))...>;
  return xsimd::shuffle(a, b, Order());
}

template <int Run, bool Second>
WILKS_INLINE Vec interleave(Vec a, Vec b) {
  return interleave<Run, Second>(a, b, std::make_integer_sequence<std::uint64_t, kLanes>());
}

template <int Run = 1>
WILKS_INLINE void transpose(Vec (&square)[kLanes]) {
  WILKS_UNROLL for (int k = 0; k < kLanes; ++k) {
    if (k & Run) continue;
    const Vec first = interleave<Run, false>(square[k], square[k + Run]);
    square[k + Run] = interleave<Run, true>(square[k], square[k + Run]);
    square[k] = first;
  }
  if constexpr (2 * Run < kLanes) transpose<2 * Run>(square);
}

// Lane k of the result is the sum of the lanes of vectors[k].
template <int Run = 1>
WILKS_INLINE Vec sum_each(Vec* vectors) {
  WILKS_UNROLL for (int k = 0; k < kLanes; k += 2 * Run) {
    vectors[k] = interleave<Run, false>(vectors[k], vectors[k + Run]) +
                 interleave<Run, true>(vectors[k], vectors[k + Run]);
  }
  if constexpr (2 * Run < kLanes) return sum_each<2 * Run>(vectors);
  return vectors[0];
}

// The caller's numbers need not be aligned even to their own size.
template <class Number>
WILKS_INLINE double read_one(const char* from) {
  Number number;
  std::memcpy(&number, from, sizeof number);
  return number;
}

template <class Number>
WILKS_INLINE Vec read_vector(const char* from) {
  using Numbers [[gnu::vector_size(kLanes * sizeof(Number))]] = Number;
  using Doubles [[gnu::vector_size(kLanes * sizeof(double))]] = double;
  Numbers numbers;
  std::memcpy(&numbers, from, sizeof numbers);
  return Vec::register_type(__builtin_convertvector(numbers, Doubles));
}

// For rows that are contiguous and fill a vector. The last square of a row overlaps the one before it.
template <class Number>
void pack_squares(double* const* out, StridedMatrix from, const double* centres, ptrdiff_t n) {
  // The processor does not foresee this order of reading.
  const ptrdiff_t ahead = from.row_stride * (kLanes + kPrefetchNumbers / from.columns);
  for (ptrdiff_t row = 0; row < n; row += kLanes) {
    for (ptrdiff_t next = 0; next < from.columns; next += kLanes) {
      const ptrdiff_t j = next + kLanes <= from.columns ? next : from.columns - kLanes;
      const char* corner = from.data + row * from.row_stride + j * from.column_stride;
      const Vec centre = centres ? load(centres + j) : Vec(0.0);
      Vec square[kLanes];
      WILKS_UNROLL for (int k = 0; k < kLanes; ++k) {
        __builtin_prefetch(corner + k * from.row_stride + ahead);
        square[k] = read_vector<Number>(corner + k * from.row_stride) - centre;
      }
      transpose(square);
      WILKS_UNROLL for (int k = 0; k < kLanes; ++k) store(out[j + k] + row, square[k]);
    }
  }
}

// For rows that are shorter than a vector and follow each other, so that a vector reads on into the next.
template <class Number>
void pack_short_rows(double* const* out, StridedMatrix from, const double* centres, ptrdiff_t n) {
  for (ptrdiff_t row = 0; row < n; row += kLanes) {
    const char* corner = from.data + row * from.row_stride;
    Vec square[kLanes];
    WILKS_UNROLL for (int k = 0; k < kLanes; ++k) {
      __builtin_prefetch(corner + (k + kMaxMatrixRows) * from.row_stride, 0, 2);  // the next block
      square[k] = read_vector<Number>(corner + k * from.row_stride);
    }
    transpose(square);
    WILKS_UNROLL for (int k = 0; k < kLanes - 1; ++k) {
      if (k < from.columns) store(out[k] + row, square[k] - (centres ? centres[k] : 0.0));
    }
  }
}

// Packs the first rows of a matrix in C order by whole vectors, and returns their number.
template <class Number>
ptrdiff_t pack_by_rows(double* const* out, StridedMatrix from, const double* centres, ptrdiff_t n) {
  if (from.column_stride != sizeof(Number) || from.columns < 2) return 0;
  if (from.columns >= kLanes) {
    pack_squares<Number>(out, from, centres, n - n % kLanes);
    return n - n % kLanes;
  }
  if (from.row_stride != from.columns * from.column_stride) return 0;
  const ptrdiff_t readable = n - (kLanes - 1) / from.columns;  // the rows with a vector before the end
  const ptrdiff_t rows = readable > 0 ? readable - readable % kLanes : 0;
  pack_short_rows<Number>(out, from, centres, rows);
  return rows;
}

template <class Number>
void pack_numbers(double* const* out, StridedMatrix from, const double* centres, ptrdiff_t n) {
  const ptrdiff_t whole = n - n % kLanes, done = pack_by_rows<Number>(out, from, centres, n);
  for (ptrdiff_t j = 0; j < from.columns; ++j) {
    const char* column = from.data + j * from.column_stride;
    const double centre = centres ? centres[j] : 0.0;
    double* to = out[j];
    ptrdiff_t row = done;
    if (from.row_stride == sizeof(Number)) {
      for (; row < whole; row += kLanes) {
        __builtin_prefetch(column + (row + kMaxMatrixRows) * sizeof(Number), 0, 2);  // the next block
        store(to + row, read_vector<Number>(column + row * sizeof(Number)) - centre);
      }
    }
#pragma GCC unroll 4
    for (; row < n; ++row) to[row] = read_one<Number>(column + row * from.row_stride) - centre;
    for (; row % kPadding != 0; ++row) to[row] = 0;
  }
}

void pack(double* const* out, const StridedMatrix& from, const double* centres, int n) {
  (from.single ? pack_numbers<float> : pack_numbers<double>)(out, from, centres, n);
}

// Adds the dot products of Height columns of a with Width of b, or those on and below the diagonal.
template <int Height, int Width, bool Diagonal>
[[gnu::noinline]] void add_tile(double* out, ptrdiff_t stride, const double* const* a, const double* const* b,
                                ptrdiff_t n) {
  constexpr int kSums = (Height * Width + kLanes - 1) / kLanes * kLanes;
  Vec sums[kSums];
  WILKS_UNROLL for (int k = 0; k < kSums; ++k) sums[k] = 0.0;

  const auto add_rows = [&](auto read) __attribute__((always_inline)) {
    Vec left[Height];
    WILKS_UNROLL for (int j = 0; j < Height; ++j) left[j] = read(a[j]);
    WILKS_UNROLL for (int k = 0; k < Width; ++k) {
      const Vec right = read(b[k]);
      WILKS_UNROLL for (int j = Diagonal ? k : 0; j < Height; ++j) {
        sums[j + k * Height] = fma(left[j], right, sums[j + k * Height]);
      }
    }
  };
  ptrdiff_t row = 0;
  for (; row + kLanes <= n; row += kLanes) add_rows([&](const double* column) { return load(column + row); });
  if (row < n) {
    static constexpr double kLaneNumbers[kPadding] = {0, 1, 2, 3, 4, 5, 6, 7};
    const Mask wanted = load(kLaneNumbers) < Vec(static_cast<double>(n - row));
    add_rows([&](const double* column) { return select(wanted, load(column + row), Vec(0.0)); });
  }

  double totals[kSums];
  WILKS_UNROLL for (int k = 0; k < kSums; k += kLanes) store(totals + k, sum_each(sums + k));
  WILKS_UNROLL for (int k = 0; k < Width; ++k) {
    WILKS_UNROLL for (int j = Diagonal ? k : 0; j < Height; ++j) out[j + k * stride] +=
        totals[j + k * Height];
  }
}

// A few columns of b, weighted once, stay in the first-level cache while those of a pass by.
template <bool Symmetric>
void add_products(double* out, ptrdiff_t stride, Columns a, Columns b, const double* w, int n) {
  alignas(64) double weighted[kTile][kMaxMatrixRows];
  for (int k = 0; k < b.count; k += kTile) {
    with_size<kTile>(b.count - k, [&]<int Width>() {
      const double* right[Width];
      for (int c = 0; c < Width; ++c) {
        const double* column = b.data[k + c];
        right[c] = w ? weighted[c] : column;
        for (int row = 0; w && row < n; row += kLanes) {
          store(weighted[c] + row, load(column + row) * load(w + row));
        }
      }
      if (Symmetric) add_tile<Width, Width, true>(out + k + k * stride, stride, a.data + k, right, n);
      for (int j = Symmetric ? k + Width : 0; j < a.count; j += kTile) {
        with_size<kTile>(a.count - j, [&]<int Height>() {
          add_tile<Height, Width, false>(out + j + k * stride, stride, a.data + j, right, n);
        });
      }
    });
  }
}

void add_gram(double* out, ptrdiff_t stride, Columns a, const double* w, int n) {
  add_products<true>(out, stride, a, a, w, n);
}

// Writes Vectors vectors of rows of Width columns of the product.
template <int Vectors, int Width>
WILKS_INLINE void multiply_tile(double* const* out, Columns a, const double* m, ptrdiff_t stride,
                                ptrdiff_t row) {
  Vec sums[Width * Vectors];
  WILKS_UNROLL for (int k = 0; k < Width * Vectors; ++k) sums[k] = 0.0;
  for (ptrdiff_t j = 0; j < a.count; ++j) {
    Vec left[Vectors];
    WILKS_UNROLL for (int v = 0; v < Vectors; ++v) left[v] = load(a.data[j] + row + v * kLanes);
    WILKS_UNROLL for (int k = 0; k < Width; ++k) {
      const Vec factor = m[j + k * stride];
      WILKS_UNROLL for (int v = 0; v < Vectors; ++v) {
        sums[v + k * Vectors] = fma(left[v], factor, sums[v + k * Vectors]);
      }
    }
  }
  WILKS_UNROLL for (int k = 0; k < Width; ++k) {
    double* to = out[k] + row;
    WILKS_UNROLL for (int v = 0; v < Vectors; ++v) store(to + v * kLanes, sums[v + k * Vectors]);
  }
}

void multiply(double* const* out, int out_count, Columns a, const double* m, ptrdiff_t stride, Shape shape,
              int n) {
  for (int k = 0; k < out_count; k += kTile) {
    with_size<kTile>(out_count - k, [&]<int Width>() {
      constexpr int kVectors = Width == 1 ? 2 * kTile : kTile;  // a lone column needs more chains
      const int begin = shape != Shape::lower ? 0 : k < a.count ? k : a.count;
      const int end = shape == Shape::upper && k + Width < a.count ? k + Width : a.count;
      const Columns used{a.data + begin, end - begin};
      const double* factors = m + begin + k * stride;
      ptrdiff_t row = 0;
      for (; row + (kVectors - 1) * kLanes < n; row += kVectors * kLanes) {
        multiply_tile<kVectors, Width>(out + k, used, factors, stride, row);
      }
      for (; row < n; row += kLanes) multiply_tile<1, Width>(out + k, used, factors, stride, row);
    });
  }
}

}  // namespace

MatrixKernels matrices() { return {pack, add_products<false>, add_gram, multiply}; }

}  // namespace wilks::kernels::WILKS_ISA
