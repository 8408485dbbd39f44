// Padded columns of one block of rows, and the kernels that work on them.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "engine/table.hpp"
#include "optimize/objective.hpp"

namespace wilks::multivariate {

using optimize::Matrix;
using optimize::Vector;

inline constexpr double kLogSqrt2Pi = 0.91893853320467274178;

class Panel {
 public:
  // Zeros, with room for a block of a table of so many rows.
  Panel(int columns, std::int64_t rows);

  int count() const { return static_cast<int>(pointers_.size()); }
  double* operator[](int j) const { return pointers_[j]; }
  double* const* pointers(int first = 0) const { return pointers_.data() + first; }
  kernels::Columns columns(int first, int count) const { return {pointers(first), count}; }
  kernels::Columns columns() const { return columns(0, count()); }

  // The first n rows.
  Eigen::Map<Eigen::ArrayXd> column(int j, int n) const { return {pointers_[j], n}; }
  Eigen::Map<Vector, 0, Eigen::InnerStride<>> row(int i) const {
    return {storage_[0] + i, count(), Eigen::InnerStride<>(stride_)};
  }

 private:
  std::ptrdiff_t stride_;
  engine::Registers storage_;
  std::vector<double*> pointers_;
};

// A map kernel whose operands are padded columns or numbers.
class Operation {
 public:
  explicit Operation(const char* name) : kernel_(kernels::find_map(name)) {}

  void operator()(double* out, const double* a, int n) const { kernel_.by_scalars[0](out, a, a, a, n); }
  void operator()(double* out, const double* a, const double* b, int n) const {
    kernel_.by_scalars[0](out, a, b, b, n);
  }
  void operator()(double* out, double a, const double* b, int n) const {
    kernel_.by_scalars[1](out, &a, b, b, n);
  }
  void operator()(double* out, const double* a, double b, int n) const {
    kernel_.by_scalars[2](out, a, &b, a, n);
  }
  double operator()(double a, double b) const {
    kernel_.by_scalars[3](&a, &a, &b, &b, 1);
    return a;
  }

 private:
  const kernels::MapKernel& kernel_;
};

struct Operations {
  Operation add{"add"}, subtract{"subtract"}, multiply{"multiply"}, divide{"divide"};
  Operation minimum{"minimum"}, maximum{"maximum"}, floor{"floor"}, not_equal{"not_equal"};
  Operation log{"log"}, log1p{"log1p"}, deviance{"deviance"};
};

const Operations& operations();

using kernels::dot, kernels::least, kernels::sum;

// The error of Stirling's formula for log Gamma(x): on rows, and for a number with its first two derivatives.
void stirling_error(double* out, const double* x, int n);
std::array<double, 3> stirling_error(double x);

}  // namespace wilks::multivariate
