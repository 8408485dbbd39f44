#include "multivariate/student.hpp"

#include "multivariate/factor.hpp"

namespace wilks::multivariate {
namespace {

// The standard log-density at its centre and its derivatives by log df, without the log-gammas that cancel.
std::array<double, 3> log_peak(double df, int d) {
  const double a = df / 2, b = d / 2.0, log_ratio = std::log1p(b / a), share = b / (a + b);
  const std::array<double, 3> above = stirling_error(a + b), below = stirling_error(a);
  const double common = a * (log_ratio + (above[1] - below[1]));
  return {(a + b - 0.5) * log_ratio - b + (above[0] - below[0]) - d * kLogSqrt2Pi, common - b + share / 2,
          common - a * share - share * (1 - share) / 2 + a * a * (above[2] - below[2])};
}

// The scratch columns of a block. The d columns of z follow them.
enum Term {
  kLog,     // log1p(q / df), for q = z'z
  kShare,   // q / (df + q)
  kWeight,  // (df + d) / (df + q)
  kSlope,   // of the row's log-density by log df, apart from the peak's
  kSpare,
  kTerms
};

// `whitener` is transposed. The block is overwritten.
void compute_terms(const Ellipse& at, const Matrix& whitener, const RowBlock& block, int n,
                   const Panel& terms) {
  const Operations& op = operations();
  const Panel& values = block.values();
  const int d = values.count();
  for (int j = 0; j < d; ++j) op.subtract(values[j], values[j], at.centre[j], n);
  kernels::matrix_kernels().multiply(terms.pointers(kTerms), d, values.columns(), whitener.data(), d,
                                     kernels::Shape::upper, n);
  double* const q = terms[kShare];
  op.multiply(q, terms[kTerms], terms[kTerms], n);
  for (int j = 1; j < d; ++j) {
    op.multiply(terms[kSpare], terms[kTerms + j], terms[kTerms + j], n);
    op.add(q, q, terms[kSpare], n);
  }
  op.divide(terms[kLog], q, at.df, n);
  op.log1p(terms[kLog], terms[kLog], n);
  op.add(terms[kSpare], q, at.df, n);
  op.divide(terms[kWeight], at.df + d, terms[kSpare], n);
  op.divide(terms[kShare], q, terms[kSpare], n);
  const auto share = terms.column(kShare, n);
  terms.column(kSlope, n) = d / 2.0 * share - at.df / 2 * (terms.column(kLog, n) - share);
}

// Writes minus half the local derivatives of q: z for δ, and z(a) z(b) for X.
void compute_features(const Layout& layout, double* const* z, int n, double* const* features) {
  for (int b = 0; b < layout.d; ++b) {
    if (layout.centre) std::copy_n(z[b], n, features[layout.centre_at() + b]);
    for (int a = b; layout.factor && a < layout.d; ++a) {
      operations().multiply(features[layout.entry(a, b)], z[a], z[b], n);
    }
  }
}

struct Sums {
  double log = 0, mass = 0, slope = 0, curvature = 0;
  Vector first;
  Matrix second, hessian;

  std::int64_t size() const { return second.size() + hessian.size(); }
  void operator+=(const Sums& other) {
    log += other.log, mass += other.mass, slope += other.slope, curvature += other.curvature;
    first += other.first;
    second += other.second;
    hessian += other.hessian;
  }
};

}  // namespace

Moments StudentLikelihood::moments(const Ellipse& at, Order order, Matrix& hessian) const {
  const int d = layout_.d, features = order == Order::hessian ? size() : 0;
  const double df = at.df;
  const Matrix whitener = invert_lower(at.factor).transpose();
  const kernels::MatrixKernels& products = kernels::matrix_kernels();

  const auto add = [&](Sums& sums, const RowBlock& block, int n, const Panel& terms) {
    compute_terms(at, whitener, block, n, terms);
    const double* const frequencies = block.weights();
    sums.log += dot(terms[kLog], frequencies, n);
    if (order == Order::value) return;

    const auto share = terms.column(kShare, n), weight = terms.column(kWeight, n);
    const Eigen::Map<const Eigen::ArrayXd> frequency(frequencies, n);
    auto spare = terms.column(kSpare, n);
    const kernels::Columns z = terms.columns(kTerms, d), factor = terms.columns(kSpare, 1);
    sums.slope += dot(terms[kSlope], frequencies, n);
    sums.curvature +=
        (frequency * (terms.column(kSlope, n) + (df + d) / 2 * share.square() - d * share)).sum();
    spare = frequency * weight;
    sums.mass += sum(spare.data(), n);
    products.add_cross_product(sums.first.data(), d, z, factor, nullptr, n);
    products.add_gram(sums.second.data(), d, z, spare.data(), n);

    // The weights move with q, and with df.
    const int skipped = layout_.df;
    if (features <= skipped) return;
    compute_features(layout_, terms.pointers(kTerms), n, terms.pointers(kTerms + d));
    const kernels::Columns changes = terms.columns(kTerms + d + skipped, features - skipped);
    spare = 2 / (df + d) * frequency * weight.square();
    products.add_gram(&sums.hessian(skipped, skipped), features, changes, spare.data(), n);
    if (!layout_.df) return;
    spare = df / (df + d) * frequency * weight * (share - d / (df + d) * weight);
    products.add_cross_product(&sums.hessian(1, 0), features, changes, factor, nullptr, n);
  };
  const Sums zero{
      .first = Vector::Zero(d), .second = Matrix::Zero(d, d), .hessian = Matrix::Zero(features, features)};
  const Sums sums = sum_rows(sample_, zero, kTerms + d + features, add);

  const double count = observations();
  const std::array<double, 3> peak = log_peak(df, d);
  const Matrix second = sums.second.selfadjointView<Eigen::Lower>();
  if (order == Order::hessian) {
    hessian = sums.hessian;
    if (layout_.centre) hessian.diagonal().segment(layout_.centre_at(), d).array() -= sums.mass;
    add_normal_curvature(
        hessian, [&](int a, int b, int c, int e) { return a == b ? (c == e) * count / 2 - second(c, e) : 0; },
        [&](int a, int b, int c) { return a == b ? sums.first[c] : 0; });
  }
  return {count * (peak[0] - at.factor.diagonal().array().log().sum()) - (df + d) / 2 * sums.log,
          sums.mass,
          sums.first,
          second - count * Matrix::Identity(d, d),
          count * peak[1] + sums.slope,
          count * peak[2] + sums.curvature};
}

Matrix StudentLikelihood::expected_information(const Ellipse& at) const {
  const int d = layout_.d;
  const double df = at.df, total = df + d, damping = total / (total + 2);
  Matrix lower = Matrix::Zero(size(), size());
  lower.diagonal().setConstant(damping);
  if (layout_.df) {
    // Trigamma's leading terms are cancelled by hand.
    const double remainder = stirling_error(df / 2)[2] - stirling_error(total / 2)[2];
    lower(0, 0) =
        d * (d * (total + 2) + 4 * df) / (2 * total * total * (total + 2)) + df * df / 4 * remainder;
  }
  for (int b = 0; layout_.factor && b < d; ++b) {
    const int k = layout_.entry(b, b);
    lower(k, k) += damping;
    for (int a = b; a < d; ++a) lower(layout_.entry(a, a), k) -= 2 / (total + 2);
    if (layout_.df) lower(k, 0) = -2 * df / (total * (total + 2));
  }
  return observations() * lower;
}

void StudentLikelihood::score_rows(const Ellipse& at, const Matrix& whitener, const RowBlock& block, int n,
                                   const Panel& scores) const {
  const Panel terms(kTerms + layout_.d, n);
  compute_terms(at, whitener.transpose(), block, n, terms);
  compute_features(layout_, terms.pointers(kTerms), n, scores.pointers());
  for (int k = layout_.df; k < size(); ++k) operations().multiply(scores[k], scores[k], terms[kWeight], n);
  for (int j = 0; layout_.factor && j < layout_.d; ++j) scores.column(layout_.entry(j, j), n) -= 1;
  if (layout_.df) scores.column(0, n) = terms.column(kSlope, n) + log_peak(at.df, layout_.d)[1];
}

}  // namespace wilks::multivariate
