#include "multivariate/elliptical.hpp"

#include "multivariate/factor.hpp"
#include "multivariate/row_scores.hpp"

namespace wilks::multivariate {

Vector Layout::parameters(double its_df, const Vector& shift, const Matrix& relative) const {
  Vector values(size());
  if (df) values[0] = its_df;
  if (centre) values.segment(centre_at(), d) = shift;
  for (int j = 0; factor && j < d; ++j) values.segment(entry(j, j), d - j) = relative.col(j).tail(d - j);
  return values;
}

Vector locate(const Layout& layout, const Ellipse& frame, const Ellipse& ellipse) {
  const Matrix inverse = invert_lower(frame.factor);
  return layout.parameters(ellipse.df, inverse * (ellipse.centre - frame.centre), inverse * ellipse.factor);
}

Ellipse ellipse_of(const std::vector<Slot>& point, const Vector& origin) {
  return {point.size() == 3 ? point[0].value[0] : INFINITY, point.end()[-2].value - origin,
          lower_root(point.back().value.reshaped(origin.size(), origin.size()))};
}

Elliptical::Elliptical(const Sample& sample, const Layout& layout, double observations)
    : sample_(sample), layout_(layout), observations_(observations) {
  coordinates_.resize(layout.size());
  if (layout.df) coordinates_[0].lower = 0, coordinates_[0].upper_edge = likelihood::Edge::space;
  for (int j = 0; layout.factor && j < layout.d; ++j) coordinates_[layout.entry(j, j)].lower = 0;
}

Vector Elliptical::parameters_at(const Vector& x) const {
  Vector values;
  parameters(x, values);
  return values;
}

Matrix Elliptical::relative_factor(const Vector& parameters) const {
  const int d = layout_.d;
  Matrix relative = Matrix::Identity(d, d);
  for (int j = 0; layout_.factor && j < d; ++j) {
    relative.col(j).tail(d - j) = parameters.segment(layout_.entry(j, j), d - j);
  }
  return relative;
}

Ellipse Elliptical::ellipse_at(const Vector& parameters) const {
  Ellipse ellipse = frame_;
  if (layout_.df) ellipse.df = parameters[0];
  if (layout_.centre) ellipse.centre += frame_.factor * parameters.segment(layout_.centre_at(), layout_.d);
  if (layout_.factor) ellipse.factor = frame_.factor * relative_factor(parameters);
  return ellipse;
}

void Elliptical::anchor_at(const Vector& parameters, bool allow_edges, Vector& x) {
  Likelihood::anchor_at(parameters, allow_edges, x);
  collapsed_ = relative_factor(parameters).diagonal().cwiseMin(1) / std::sqrt(kSingular);
}

bool Elliptical::is_degenerate(const Vector& x) {
  return (relative_factor(parameters_at(x)).diagonal().array() < collapsed_.array()).any();
}

// Turns the rows' local derivatives into those by x. Both δ and each column of X are T^-1 times a change.
void Elliptical::pull_back(const Vector& parameters, Eigen::Ref<Matrix> local) const {
  if (!layout_.factor) return;
  const int d = layout_.d;
  const Matrix relative = relative_factor(parameters), upper = invert_lower(relative).transpose();
  const auto convert = [&](int first, int count) {
    local.middleRows(first, count) = upper.bottomRightCorner(count, count) * local.middleRows(first, count);
  };
  if (layout_.centre) convert(layout_.centre_at(), d);
  for (int j = 0; j < d; ++j) {
    convert(layout_.entry(j, j), d - j);
    local.row(layout_.entry(j, j)) *= relative(j, j);
  }
}

void Elliptical::pull_back_symmetric(const Vector& parameters, Matrix& lower) const {
  Matrix full = lower.selfadjointView<Eigen::Lower>();
  pull_back(parameters, full);
  full.transposeInPlace();
  pull_back(parameters, full);
  lower = full.selfadjointView<Eigen::Lower>();
}

Matrix Elliptical::evaluate_locally(const Ellipse& at, Order order, Evaluation& out) const {
  const int d = layout_.d;
  if (order == Order::hessian) out.hessian.setZero(size(), size());
  Moments sums = moments(at, order, out.hessian);
  out.value = sums.value;
  if (order == Order::value) return {};

  out.gradient.resize(size());
  if (layout_.df) out.gradient[0] = sums.df_slope;
  if (layout_.df && order == Order::hessian) out.hessian(0, 0) = sums.df_curvature;
  if (layout_.centre) out.gradient.segment(layout_.centre_at(), d) = sums.first;
  for (int j = 0; layout_.factor && j < d; ++j) {
    out.gradient.segment(layout_.entry(j, j), d - j) = sums.excess.col(j).tail(d - j);
  }
  return std::move(sums.excess);
}

void Elliptical::evaluate(const Vector& x, Order order, Evaluation& at) {
  const int d = layout_.d;
  const Vector values = parameters_at(x);
  const Matrix excess = evaluate_locally(ellipse_at(values), order, at);
  if (order >= Order::gradient) pull_back(values, at.gradient);
  if (order < Order::hessian) return;

  // The scatter matrix is quadratic in X, and the diagonal of T exponential in x.
  for (int j = 0; layout_.factor && j < d; ++j) {
    const int k = layout_.entry(j, j);
    at.hessian.block(k, k, d - j, d - j) += excess.bottomRightCorner(d - j, d - j);
  }
  pull_back_symmetric(values, at.hessian);
  for (int j = 0; layout_.factor && j < d; ++j) {
    const int k = layout_.entry(j, j);
    at.hessian(k, k) += at.gradient[k];
  }
}

void Elliptical::information(const Vector& x, optimize::Information kind, Matrix& out) {
  const Vector values = parameters_at(x);
  const Ellipse at = ellipse_at(values);
  if (kind == optimize::Information::expected) {
    out = expected_information(at);
  } else {
    const Matrix whitener = invert_lower(at.factor);
    out = sum_score_products(sample_, size(), [&](const RowBlock& block, int n, const Panel& scores) {
      score_rows(at, whitener, block, n, scores);
    });
  }
  pull_back_symmetric(values, out);
}

void Elliptical::add_scores(const Vector& x, likelihood::ClusterSums& sums) {
  const Vector values = parameters_at(x);
  const Ellipse at = ellipse_at(values);
  const Matrix whitener = invert_lower(at.factor);
  add_to_clusters(sample_, sums, [&](const RowBlock& block, int n, const Panel& scores) {
    score_rows(at, whitener, block, n, scores);
  });
  pull_back(values, sums.scores);
}

void Elliptical::report(const Vector& x, Vector& estimates, Matrix* jacobian) {
  const int d = layout_.d, centre_row = layout_.reports_df, scatter_row = centre_row + layout_.centre * d;
  const Vector values = parameters_at(x);
  const Ellipse at = ellipse_at(values);
  estimates.resize(layout_.reported_size());
  if (layout_.reports_df) estimates[0] = at.df;
  if (layout_.centre) estimates.segment(centre_row, d) = sample_.origin + at.centre;
  if (layout_.factor) {
    const Matrix scatter = at.factor * at.factor.transpose();
    estimates.tail(d * d).reshaped(d, d) = Matrix(scatter.selfadjointView<Eigen::Lower>());
  }
  if (!jacobian) return;

  jacobian->setZero(estimates.size(), size());
  if (layout_.df) (*jacobian)(0, 0) = at.df;
  if (layout_.centre) jacobian->block(centre_row, layout_.centre_at(), d, d) = frame_.factor;
  for (int b = 0; layout_.factor && b < d; ++b) {
    for (int a = b; a < d; ++a) {
      const int k = layout_.entry(a, b);
      const Matrix half =
          frame_.factor.col(a) * (coordinates_[k].rate(values[k]) * at.factor.col(b).transpose());
      Eigen::Map<Matrix>(&(*jacobian)(scatter_row, k), d, d) = half + half.transpose();
    }
  }
}

}  // namespace wilks::multivariate
