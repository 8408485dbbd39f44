// Triangular factors of covariance matrices that may be singular. Nothing here depends on units.
#pragma once

#include <vector>

#include "optimize/objective.hpp"

namespace wilks::multivariate {

using optimize::Matrix;
using optimize::Vector;

// The Cholesky factor of a matrix given by its lower triangle, with a column of zeros for each lost rank.
Matrix lower_root(const Matrix& matrix);

// The same without those columns.
Matrix thin_root(const Matrix& matrix);

Matrix invert_lower(const Matrix& lower);

// Beyond this ratio of a variance to what the other columns leave of it, a covariance has lost its rank.
inline constexpr double kSingular = 1e12;

struct Dependence {
  double inflation = 1;      // the greatest such ratio, as far as the search went
  std::vector<int> columns;  // all constant ones, or else the first collinear set; none at full rank
  bool is_constant = false;
};

// `rounding` is the absolute rounding of each column's data, which may hide an exact relation.
Dependence find_dependence(const Matrix& factor, const Vector& rounding, double most_inflation = kSingular);

}  // namespace wilks::multivariate
