#include "inference/covariance.hpp"

#include "engine/table.hpp"
#include "estimate/delta_method.hpp"
#include "inference/tangent.hpp"
#include "likelihood/cluster_sums.hpp"

namespace wilks::inference {
namespace {

using likelihood::Likelihood;
using Prior = std::optional<optimize::Evaluation>;

// The sums of clusters take this many numbers at most, or a few for each row. More take further passes.
constexpr std::int64_t kMostSums = 1 << 23, kSumsForEachRow = 4;

// A clustered error below this share of the unclustered one is the rounding of sums that are zero.
constexpr double kCancelled = 1e-6;

// Up to a block of a matrix's columns, as the rows that the kernels take.
class Transposed {
 public:
  explicit Transposed(const Matrix& matrix) : matrix_(matrix), storage_(matrix.rows()) {
    for (int j = 0; j < matrix.rows(); ++j) columns_.push_back(storage_[j]);
  }

  kernels::Columns load(Eigen::Index first, int count) {
    constexpr std::ptrdiff_t kBytes = sizeof(double);
    const auto* const data = reinterpret_cast<const char*>(&matrix_(0, first));
    const int size = static_cast<int>(columns_.size());
    kernels::matrix_kernels().pack(columns_.data(), {data, size * kBytes, kBytes, size, false}, nullptr,
                                   count);
    return {columns_.data(), size};
  }

 private:
  const Matrix& matrix_;
  engine::Registers storage_;
  std::vector<double*> columns_;
};

// A B', by the kernels, which have the processor's widest vectors.
Matrix times_transposed(const Matrix& a, const Matrix& b) {
  const kernels::MatrixKernels& kernel = kernels::matrix_kernels();
  Matrix out = Matrix::Zero(a.rows(), b.rows());
  Transposed left(a), right(b);
  for (Eigen::Index first = 0; first < a.cols(); first += engine::kBlockRows) {
    const int n = static_cast<int>(std::min<Eigen::Index>(engine::kBlockRows, a.cols() - first));
    if (&a == &b) {
      kernel.add_gram(out.data(), out.rows(), left.load(first, n), nullptr, n);
    } else {
      kernel.add_cross_product(out.data(), out.rows(), left.load(first, n), right.load(first, n), nullptr, n);
    }
  }
  return &a == &b ? out.selfadjointView<Eigen::Lower>() : out;
}

// Numbers the clusters as they first appear, so that the bits do not depend on what they are called.
std::int64_t renumber(std::vector<std::int64_t>& clusters) {
  std::vector<std::int64_t> numbers(clusters.size(), -1);
  std::int64_t count = 0;
  for (std::int64_t& cluster : clusters) {
    if (cluster < 0) continue;
    std::int64_t& number = numbers.at(cluster);
    cluster = number < 0 ? number = count++ : number;
  }
  return count;
}

// Here and in the next, each observation bears its share of a prior's slope, so that the scores sum to zero.
Matrix cluster_products(Likelihood& likelihood, const Vector& x, const Prior& prior,
                        std::span<const std::int64_t> keys) {
  std::vector<std::int64_t> clusters(keys.begin(), keys.end());
  const std::int64_t count = std::max<std::int64_t>(1, renumber(clusters));
  const std::int64_t stretch = 1 + std::max(kMostSums, kSumsForEachRow * std::ssize(keys)) / x.size();
  Matrix products = Matrix::Zero(x.size(), x.size());
  std::int64_t used = 0;
  for (std::int64_t first = 0; first < count; first += stretch) {
    likelihood::ClusterSums sums(clusters, first, std::min(stretch, count - first), likelihood.size());
    likelihood.add_scores(x, sums);
    if (prior)
      sums.scores.noalias() += prior->gradient / likelihood.observations() * sums.weights.transpose();
    products += times_transposed(sums.scores, sums.scores);
    used += (sums.weights.array() > 0).count();
  }
  if (used < 2) {
    throw likelihood::BadClusters("puts all rows in one cluster, but errors come from how clusters differ");
  }
  return products;
}

Matrix row_products(Likelihood& likelihood, const Vector& x, const Prior& prior) {
  Matrix products;
  likelihood.score_products(x, products);
  if (prior) products -= prior->gradient * prior->gradient.transpose() / likelihood.observations();
  return products;
}

}  // namespace

estimate::Estimate with_covariance(estimate::Subject& subject, estimate::Estimate estimate,
                                   const estimate::Procedure& procedure, Covariance kind,
                                   std::span<const std::int64_t> clusters) {
  Likelihood& likelihood = subject.likelihood(estimate.limits);
  const Eigen::Index count = estimate.estimates.size();
  const Vector former_errors = estimate.errors;
  estimate.errors.setConstant(count, NAN);
  estimate.correlation.setConstant(count, count, NAN);
  if (likelihood.size() == 0) return estimate;

  Tangent tangent(likelihood, estimate, procedure.constraints.get());
  const Vector& x = tangent.x();
  const Prior prior = likelihood.prior_derivatives(x);
  Matrix matrix;
  if (kind == Covariance::expected || kind == Covariance::outer_product) {
    const bool is_expected = kind == Covariance::expected;
    if (is_expected) {
      likelihood.information(x, optimize::Information::expected, matrix);
      // What is held inside the space sits on a kink of the density, over which an expectation is smooth.
      if (estimate.status == estimate::Status::converged && !prior) tangent.release_kinks();
    } else {
      matrix = row_products(likelihood, x, prior);
    }
    if (prior) matrix -= prior->hessian;
    matrix = tangent.invert(std::move(matrix),
                            is_expected ? "the expected information" : "the outer product of the scores");
  } else if (kind == Covariance::observed) {
    matrix = tangent.invert(tangent.observed_information(), "the observed information");
  } else {
    matrix = kind == Covariance::clustered ? cluster_products(likelihood, x, prior, clusters)
                                           : row_products(likelihood, x, prior);
    tangent.drop_held(matrix);
    if (!matrix.allFinite()) throw std::domain_error("the scores are not finite at the estimate");
    const Matrix bread = tangent.invert(tangent.observed_information(), "the observed information");
    matrix = times_transposed(times_transposed(bread, matrix), bread);
  }
  Matrix jacobian = tangent.jacobian();
  estimate::set_errors(jacobian, matrix, estimate);

  // The fit itself makes the scores of a cluster sum to zero in a parameter that is that cluster's own.
  const bool may_have_cancelled = !(estimate.errors.array() > 100 * kCancelled * former_errors.array()).all();
  if (kind == Covariance::clustered && may_have_cancelled) {
    const Vector by_rows = with_covariance(subject, estimate, procedure, Covariance::sandwich).errors;
    for (Eigen::Index i = 0; i < count; ++i) {
      if (estimate.errors[i] > kCancelled * by_rows[i]) continue;
      estimate.errors[i] = NAN;
      estimate.correlation.row(i).setConstant(NAN), estimate.correlation.col(i).setConstant(NAN);
    }
  }
  return estimate;
}

}  // namespace wilks::inference
