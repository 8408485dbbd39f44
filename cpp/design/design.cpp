#include "design/design.hpp"

#include <numeric>

namespace wilks::design {

Design::Design(std::int64_t row_count, std::vector<kernels::StridedMatrix> dense_panels,
               std::vector<int> places_of_dense, SparseRows sparse_rows, std::vector<int> places_of_sparse)
    : rows(row_count),
      panels(std::move(dense_panels)),
      sparse(sparse_rows),
      packed_as(places_of_dense.size()),
      dense_places(std::move(places_of_dense)),
      sparse_places(std::move(places_of_sparse)),
      centres(Vector::Zero(dense_count())),
      spreads(Vector::Ones(dense_count())),
      whitening(Matrix::Identity(dense_count(), dense_count())),
      sparse_scales(Vector::Ones(sparse_count())),
      constant(Vector::Zero(size())) {
  std::iota(packed_as.begin(), packed_as.end(), 0);
}

Matrix Design::dense_jacobian() const {
  Matrix result = whitening;
  for (int k = 1; intercept != 0 && k < dense_count(); ++k) {
    result(0, k) -= centres.dot(whitening.col(k)) / intercept;
  }
  return result;
}

void Design::coefficients(const double* x, double* out) const {
  Vector dense = Vector::Zero(dense_count());
  for (int k = 0; k < dense_count(); ++k)
    dense.head(k + 1) += x[dense_places[k]] * whitening.col(k).head(k + 1);
  if (intercept != 0) dense[0] -= centres.dot(dense) / intercept;
  for (int j = 0; j < dense_count(); ++j) out[dense_places[j]] = dense[j];
  for (int j = 0; j < sparse_count(); ++j) out[sparse_places[j]] = sparse_scales[j] * x[sparse_places[j]];
  const double shift = centres.dot(dense);
  for (int place : partition_places) out[place] -= shift;
}

void Design::jacobian(Eigen::Ref<Matrix> out) const {
  const Matrix dense = dense_jacobian();
  for (int k = 0; k < dense_count(); ++k) {
    for (int j = 0; j <= k; ++j) out(dense_places[j], dense_places[k]) = dense(j, k);
    const double shift = centres.dot(whitening.col(k));
    for (int place : partition_places) out(place, dense_places[k]) = -shift;
  }
  for (int j = 0; j < sparse_count(); ++j) out(sparse_places[j], sparse_places[j]) = sparse_scales[j];
}

Vector Design::coordinates(const Vector& given) const {
  const auto or_zero = [&](int place) { return std::isnan(given[place]) ? 0 : given[place]; };
  Vector dense(dense_count()), x(size());
  for (int j = 0; j < dense_count(); ++j) dense[j] = or_zero(dense_places[j]);
  if (intercept != 0) dense[0] = given[dense_places[0]] + centres.dot(dense) / intercept;
  const double shift = centres.dot(dense);
  for (int k = dense_count(); k-- > 0;) {
    x[dense_places[k]] = dense[k] / whitening(k, k);
    dense.head(k) -= x[dense_places[k]] * whitening.col(k).head(k);
  }
  for (int j = 0; j < sparse_count(); ++j) x[sparse_places[j]] = or_zero(sparse_places[j]) / sparse_scales[j];
  for (int place : partition_places) x[place] += std::isnan(given[place]) ? 0 : shift;
  return x;
}

void Design::add_slopes(const double* slopes, Eigen::Ref<Vector> gradient) const {
  const Matrix dense = dense_jacobian();
  for (int k = 0; k < dense_count(); ++k) {
    for (int j = 0; j <= k; ++j) gradient[dense_places[k]] += dense(j, k) * slopes[dense_places[j]];
  }
  for (int j = 0; j < sparse_count(); ++j) {
    gradient[sparse_places[j]] += sparse_scales[j] * slopes[sparse_places[j]];
  }
}

void Design::add_curvatures(const double* curvatures, Eigen::Ref<Matrix> hessian) const {
  const Matrix dense = dense_jacobian();
  Matrix weighted = dense;
  for (int j = 0; j < dense_count(); ++j) weighted.row(j) *= curvatures[dense_places[j]];
  const Matrix product = dense.transpose() * weighted;
  for (int k = 0; k < dense_count(); ++k) {
    for (int j = 0; j < dense_count(); ++j) {
      hessian(dense_places[j], dense_places[k]) += product(std::max(j, k), std::min(j, k));
    }
  }
  for (int j = 0; j < sparse_count(); ++j) {
    const int place = sparse_places[j];
    hessian(place, place) += sparse_scales[j] * curvatures[place] * sparse_scales[j];
  }
}

Vector Design::influence(const double* direction) const {
  Vector result(size());
  coefficients(direction, result.data());
  for (int j = 0; j < dense_count(); ++j) result[dense_places[j]] *= spreads[j];
  for (int j = 0; j < sparse_count(); ++j) result[sparse_places[j]] /= sparse_scales[j];
  return result;
}

}  // namespace wilks::design
