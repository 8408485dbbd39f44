#include "multivariate/normal.hpp"

#include <numeric>

#include "multivariate/factor.hpp"

namespace wilks::multivariate {
namespace {

// Patterns in a block: a unit of work for a thread, and the rows of a cross-product.
constexpr int kBlockPatterns = 64;

// After whitening, each missing value leaves one direction unknown. The precision K of what is known is the
// projection that removes those directions.
class Projection {
 public:
  explicit Projection(const Matrix& whitener)
      : whitener_(whitener),
        basis_(whitener.rows(), whitener.rows()),
        matrix_(whitener.rows(), whitener.rows()) {}

  // Returns half of what the known columns' log-determinant exceeds that of all by.
  double set(const std::vector<int>& missing) {
    double half_log_ratio = 0;
    count_ = 0;
    for (int j : missing) {
      auto direction = basis_.col(count_) = whitener_.col(j);
      apply(direction);
      const double length = direction.norm();
      direction /= length;
      half_log_ratio += std::log(length);
      ++count_;
    }
    return half_log_ratio;
  }

  template <class Column>
  void apply(Column&& z) const {
    for (int k = 0; k < count_; ++k) z -= basis_.col(k).dot(z) * basis_.col(k);
  }

  const Matrix& matrix() {
    matrix_.setIdentity();
    for (int k = 0; k < count_; ++k) matrix_.noalias() -= basis_.col(k) * basis_.col(k).transpose();
    return matrix_;
  }

 private:
  const Matrix& whitener_;
  Matrix basis_, matrix_;
  int count_ = 0;
};

double total_weight(const std::vector<Pattern>& patterns) {
  return std::accumulate(patterns.begin(), patterns.end(), 0.0,
                         [](double total, const Pattern& pattern) { return total + pattern.weight; });
}

// Writes the lower triangle, column by column, into a row of a panel.
void write_triangle(const Matrix& matrix, double* const* columns, int row) {
  for (Eigen::Index b = 0; b < matrix.cols(); ++b) {
    for (Eigen::Index a = b; a < matrix.rows(); ++a) (*columns++)[row] = matrix(a, b);
  }
}

}  // namespace

struct NormalLikelihood::Sums {
  double value = 0;
  Vector first;
  Matrix second, precision;  // of z z' and of K
  Matrix products;           // of the triangle of K with that of B, and then with the sum of z

  std::int64_t size() const { return 32 * second.size() + products.size(); }
  void operator+=(const Sums& other) {
    value += other.value;
    first += other.first;
    second += other.second;
    precision += other.precision;
    products += other.products;
  }
};

NormalLikelihood::NormalLikelihood(const Sample& sample, const Layout& layout, std::vector<Pattern> patterns)
    : Elliptical(sample, layout, total_weight(patterns)), patterns_(std::move(patterns)) {}

// With `expected`, the products are those of data that are just what the model expects.
NormalLikelihood::Sums NormalLikelihood::sum_patterns(const Ellipse& at, Order order, bool expected) const {
  const int d = layout_.d;
  const int triangle = order == Order::hessian && layout_.factor ? layout_.triangle_size() : 0;
  const Matrix whitener = invert_lower(at.factor);
  const double half_log_determinant = at.factor.diagonal().array().log().sum();

  const auto add_chunk = [&](Sums& sums, std::int64_t first_block, std::int64_t end_block) {
    Projection projection(whitener);
    const Panel left(triangle, kBlockPatterns), right(triangle + d, kBlockPatterns);
    Matrix rows(d, d + 1), whitened(d, d + 1), second(d, d);
    Vector first(d);
    const auto add_pattern = [&](const Pattern& pattern, int row) {
      // These few columns have the same products about the centre as all the pattern's rows.
      const double root = std::sqrt(pattern.weight);
      const Eigen::Index count = pattern.spread.cols() + 1;
      rows.col(0) = root * (pattern.mean - at.centre);
      for (int j : pattern.missing) rows(j, 0) = 0;
      rows.middleCols(1, count - 1) = pattern.spread;
      auto z = whitened.leftCols(count);
      z.noalias() = whitener * rows.leftCols(count);
      const double constant = half_log_determinant + projection.set(pattern.missing) +
                              static_cast<double>(d - std::ssize(pattern.missing)) * kLogSqrt2Pi;
      for (Eigen::Index k = 0; k < count; ++k) projection.apply(z.col(k));
      sums.value -= pattern.weight * constant + z.squaredNorm() / 2;
      if (order == Order::value) return;

      const Matrix& precision = projection.matrix();
      first = root * z.col(0);
      second.noalias() = z * z.transpose();
      if (expected) first.setZero(), second = pattern.weight * precision;
      sums.first += first;
      sums.second += second;
      sums.precision += pattern.weight * precision;
      if (triangle == 0) return;

      second = pattern.weight / 2 * precision - second;
      write_triangle(precision, left.pointers(), row);
      write_triangle(second, right.pointers(), row);
      right.row(row).tail(d) = first;
    };
    for (std::int64_t block = first_block; block < end_block; ++block) {
      const std::int64_t begin = block * kBlockPatterns;
      const int n = static_cast<int>(std::min<std::int64_t>(kBlockPatterns, std::ssize(patterns_) - begin));
      for (int row = 0; row < n; ++row) add_pattern(patterns_[begin + row], row);
      if (triangle == 0) continue;
      kernels::matrix_kernels().add_cross_product(sums.products.data(), triangle, left.columns(),
                                                  right.columns(), nullptr, n);
    }
  };
  const Sums zero{0, Vector::Zero(d), Matrix::Zero(d, d), Matrix::Zero(d, d),
                  Matrix::Zero(triangle, triangle + d)};
  return sum_chunks((std::ssize(patterns_) - 1) / kBlockPatterns + 1, sample_.threads(), zero, add_chunk);
}

void NormalLikelihood::add_curvature(const Sums& sums, Matrix& lower) const {
  if (layout_.centre) lower.topLeftCorner(layout_.d, layout_.d) -= sums.precision;
  const auto index = [&](int a, int b) { return layout_.triangle(std::max(a, b), std::min(a, b)); };
  add_normal_curvature(
      lower, [&](int a, int b, int c, int e) { return sums.products(index(a, b), index(c, e)); },
      [&](int a, int b, int c) { return sums.products(index(a, b), layout_.triangle_size() + c); });
}

Moments NormalLikelihood::moments(const Ellipse& at, Order order, Matrix& hessian) const {
  const Sums sums = sum_patterns(at, order, false);
  if (order == Order::hessian) add_curvature(sums, hessian);
  return {sums.value, observations(), sums.first, sums.second - sums.precision};
}

Matrix NormalLikelihood::expected_information(const Ellipse& at) const {
  Matrix hessian = Matrix::Zero(size(), size());
  add_curvature(sum_patterns(at, Order::hessian, true), hessian);
  return -hessian;
}

void NormalLikelihood::score_rows(const Ellipse& at, const Matrix& whitener, const RowBlock& block, int n,
                                  const Panel& scores) const {
  Projection projection(whitener);
  std::vector<int> missing;
  Vector row, z;
  Matrix excess;
  for (int i = 0; i < n; ++i) {
    row = block.values().row(i) - at.centre;
    missing.clear();
    for (int j = 0; j < layout_.d; ++j) {
      if (std::isnan(row[j])) missing.push_back(j), row[j] = 0;
    }
    z.noalias() = whitener * row;
    projection.set(missing);
    projection.apply(z);
    if (layout_.centre) scores.row(i).head(layout_.d) = z;
    if (!layout_.factor) continue;
    excess = -projection.matrix();
    excess.noalias() += z * z.transpose();
    write_triangle(excess, scores.pointers(layout_.factor_at()), i);
  }
}

}  // namespace wilks::multivariate
