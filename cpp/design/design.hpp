// A design matrix where the caller keeps it, and the coordinates in which its coefficients are searched.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/kernels.hpp"
#include "optimize/objective.hpp"

namespace wilks::design {

using optimize::Matrix;
using optimize::Vector;

// Compressed rows, whose entries may come in any order. Those of one cell add up.
struct SparseRows {
  const std::int64_t* starts = nullptr;
  const std::int32_t* indices = nullptr;
  const double* values = nullptr;  // null if they are all ones
  bool one_per_row = false;        // at most, as for a factor: the columns are then orthogonal

  double value(std::int64_t entry) const { return values ? values[entry] : 1; }
};

// Coordinates and coefficients are both in the user's order of the columns. Dense columns are centred and
// whitened, and sparse ones only scaled.
struct Design {
  // With the coefficients themselves as coordinates. Places are positions in the user's order.
  Design(std::int64_t row_count, std::vector<kernels::StridedMatrix> dense_panels,
         std::vector<int> places_of_dense, SparseRows sparse_rows, std::vector<int> places_of_sparse);

  int dense_count() const { return static_cast<int>(dense_places.size()); }
  int sparse_count() const { return static_cast<int>(sparse_places.size()); }
  int size() const { return dense_count() + sparse_count(); }
  int intercept_place() const { return intercept == 0 ? -1 : dense_places[0]; }

  void coefficients(const double* x, double* out) const;

  // The derivatives of the coefficients by the coordinates. `out` holds zeros.
  void jacobian(Eigen::Ref<Matrix> out) const;

  // The inverse of `coefficients`. NaN is zero for a slope; for the intercept, its coordinate stays NaN.
  Vector coordinates(const Vector& given) const;

  // Adds the derivatives by the coordinates of a sum with one term for each coefficient.
  void add_slopes(const double* slopes, Eigen::Ref<Vector> gradient) const;
  void add_curvatures(const double* curvatures, Eigen::Ref<Matrix> hessian) const;

  // How far each column moves the predictor when the coordinates move along a direction.
  Vector influence(const double* direction) const;

  std::int64_t rows;
  std::vector<kernels::StridedMatrix> panels;
  SparseRows sparse;

  // Dense columns are packed with the intercept first, and all that follows is in that order.
  std::vector<int> packed_as;  // for each column of the panels
  std::vector<int> dense_places, sparse_places;
  double intercept = 0;  // the value of the constant column, if there is one
  // Without one, sparse columns that sum to 1 undo the centres in its stead. Never under a prior.
  std::vector<int> partition_places;
  Vector centres, spreads;

  // The whitening multiplies either each block of centred rows or, where that loses nothing, their sums.
  enum class Whitened { never, rows, sums };
  Whitened whitened = Whitened::never;
  Matrix whitening;  // upper triangular
  Vector sparse_scales;

  Vector constant;  // the coordinates that bring the predictor closest to 1
  bool is_finite = true;
  std::vector<std::vector<int>> collinear;  // for each exact relation, the places of its columns

 private:
  Matrix dense_jacobian() const;
};

}  // namespace wilks::design
