// The Dirichlet likelihood, in deviances about the mean shares, which do not cancel at large alpha.
#include "multivariate/natural.hpp"
#include "multivariate/row_scores.hpp"
#include "multivariate/subject.hpp"

namespace wilks::multivariate {
namespace {

using optimize::Evaluation;
using optimize::Order;

// Beyond this sum of alpha, rounding hides the curvature along it.
constexpr double kLargestTotal = 1e12;

// Divides each row by its sum, and says whether the rows were shares of a whole.
bool normalize(const RowBlock& block, int n, double tolerance, const Panel& scratch) {
  const Panel& shares = block.values();
  double* const totals = scratch[0];
  bool positive = true;
  std::fill_n(totals, n, 0.0);
  for (int j = 0; j < shares.count(); ++j) {
    positive = positive && least(shares[j], n) > 0;
    operations().add(totals, totals, shares[j], n);
  }
  for (int j = 0; j < shares.count(); ++j) operations().divide(shares[j], shares[j], totals, n);
  return positive && ((scratch.column(0, n) - 1).abs() <= tolerance).all();
}

class DirichletLikelihood final : public likelihood::Likelihood {
 public:
  DirichletLikelihood(const Sample& sample, double tolerance) : sample_(sample), tolerance_(tolerance) {
    const int d = sample.dimension();
    coordinates_.resize(d);
    for (likelihood::Coordinate& coordinate : coordinates_) coordinate.lower = 0;

    const Vector totals =
        sum_shares<Vector>(Vector::Zero(d + 2), [&](Vector& sums, const RowBlock& block, int n) {
          for (int j = 0; j < d; ++j) sums[j] += dot(block.values()[j], block.weights(), n);
          sums[d] += sum(block.weights(), n);
          sums[d + 1] += n;
        });
    count_ = totals[d];
    means_ = totals.head(d) / count_;
    if (!means_.allFinite()) return;
    rows_ = static_cast<std::int64_t>(totals[d + 1]);
    gaps_ = sum_shares<Vector>(Vector::Zero(d), [&](Vector& sums, const RowBlock& block, int n) {
      for (int j = 0; j < d; ++j) {
        operations().deviance(block.values()[j], means_[j], block.values()[j], n);
        sums[j] += dot(block.values()[j], block.weights(), n);
      }
    });
    gaps_ = gaps_.cwiseQuotient(count_ * means_);
  }

  // Zero if any is invalid.
  std::int64_t rows() const { return rows_; }
  double observations() const override { return count_; }

  // The gaps add up to about (d - 1) / (2 sum of alpha).
  double rough_total() const { return (size() - 1) / (2 * means_.dot(gaps_)); }

  // A small alpha shows in the mean logarithm, and hardly in the mean.
  Vector rough_alpha() const {
    return (rough_total() * means_).array().max(1 / (1 + gaps_.array() - means_.array().log()));
  }

  double value(const Vector& alpha) const {
    const double total = alpha.sum();
    double each = stirling_error(total)[0] - std::log(total) / 2 + kLogSqrt2Pi;
    for (int j = 0; j < size(); ++j) {
      each += std::log(alpha[j]) / 2 - stirling_error(alpha[j])[0] - kLogSqrt2Pi - std::log(means_[j]) -
              operations().deviance(alpha[j], total * means_[j]) - (alpha[j] - 1) * gaps_[j];
    }
    return count_ * each;
  }

  // This and the next two are by the logs of alpha.
  Vector gradient(const Vector& alpha) const {
    return count_ * alpha.cwiseProduct(log_offsets(alpha) - gaps_);
  }

  Matrix expected_information(const Vector& alpha) const {
    const auto scaled_trigamma = [](double a) { return a + 0.5 + a * a * stirling_error(a)[2]; };
    const Vector shares = alpha / alpha.sum();
    Matrix each = shares * shares.transpose();
    each *= -scaled_trigamma(alpha.sum());
    for (int j = 0; j < size(); ++j) each(j, j) += scaled_trigamma(alpha[j]);
    return count_ * each;
  }

  auto scorer(const Vector& alpha) const {
    return [this, &alpha, offsets = log_offsets(alpha)](const RowBlock& block, int n, const Panel& out) {
      normalize(block, n, tolerance_, out);
      score_shares(alpha, offsets, block, n, out);
    };
  }

  Matrix scores(const Vector& alpha) const { return collect_rows(sample_, size(), scorer(alpha)); }

  void add_scores(const Vector& x, likelihood::ClusterSums& sums) override {
    parameters(x, alpha_);
    add_to_clusters(sample_, sums, scorer(alpha_));
  }

  void evaluate(const Vector& x, Order order, Evaluation& at) override {
    parameters(x, alpha_);
    at.value = value(alpha_);
    if (order >= Order::gradient) at.gradient = gradient(alpha_);
    if (order < Order::hessian) return;
    at.hessian = -expected_information(alpha_);
    at.hessian.diagonal() += at.gradient;
  }

  void information(const Vector& x, optimize::Information kind, Matrix& out) override {
    parameters(x, alpha_);
    out = kind == optimize::Information::expected ? expected_information(alpha_)
                                                  : sum_score_products(sample_, size(), scorer(alpha_));
  }

 private:
  // Sums over the normalised rows. An invalid row makes them NaN.
  template <class Sums, class Add>
  Sums sum_shares(const Sums& zero, Add add) const {
    return sum_rows(sample_, zero, 1, [&](Sums& sums, const RowBlock& block, int n, const Panel& scratch) {
      if (!normalize(block, n, tolerance_, scratch)) sums.setConstant(NAN);
      add(sums, block, n);
    });
  }

  // The log of each mean share, less the log share that the model expects.
  Vector log_offsets(const Vector& alpha) const {
    const auto digamma_less_log = [](double a) { return stirling_error(a)[1] - 0.5 / a; };
    const double total = alpha.sum(), of_total = digamma_less_log(total);
    Vector offsets(size());
    for (int j = 0; j < size(); ++j) {
      offsets[j] = std::log(total * means_[j] / alpha[j]) + (of_total - digamma_less_log(alpha[j]));
    }
    return offsets;
  }

  void score_shares(const Vector& alpha, const Vector& offsets, const RowBlock& block, int n,
                    const Panel& out) const {
    for (int j = 0; j < size(); ++j) {
      operations().divide(out[j], block.values()[j], means_[j], n);
      operations().log(out[j], out[j], n);
      out.column(j, n) = alpha[j] * (out.column(j, n) + offsets[j]);
    }
  }

  const Sample& sample_;
  double tolerance_;
  std::int64_t rows_ = 0;
  double count_ = 0;
  Vector means_, gaps_;  // a gap is the log of the mean share less the mean of its log
  Vector alpha_;
};

class NaturalDirichlet final : public Natural {
 public:
  explicit NaturalDirichlet(DirichletLikelihood likelihood) : likelihood_(std::move(likelihood)) {}

  Evaluation evaluate(const Point& point, Order order) const override {
    const Vector& alpha = point[0].value;
    return {likelihood_.value(alpha), likelihood_.gradient(alpha).cwiseQuotient(alpha),
            order == Order::hessian ? Matrix(-expected_information(point)) : Matrix()};
  }

  Matrix expected_information(const Point& point) const override {
    const Vector& alpha = point[0].value;
    require_room_for_square("the Hessian", likelihood_.size(), 4);
    return likelihood_.expected_information(alpha).cwiseQuotient(alpha * alpha.transpose());
  }

  Matrix scores(const Point& point) const override {
    return likelihood_.scores(point[0].value).array().colwise() / point[0].value.array();
  }

 private:
  DirichletLikelihood likelihood_;
};

Result fit_alpha(DirichletLikelihood& likelihood, const Slot& alpha, const Procedure& procedure,
                 double precision) {
  if (alpha.is_fixed) return exact_result(Status::converged, likelihood.value(alpha.value), {}, {});
  const int d = likelihood.size();
  require_room_to_search(d, d);
  const bool is_constant = !(likelihood.rough_total() < 0.01 / (precision * precision));
  if (is_constant && !procedure.constraints) return no_estimate(Status::unbounded, d, Flaw::same_rows);

  const Vector rough = is_constant ? Vector::Ones(d) : likelihood.rough_alpha();
  Result result = ascend(likelihood, alpha.is_given() ? alpha.value : rough, procedure);
  const bool may_retry = alpha.is_given() && procedure.method == optimize::Method::automatic;
  if (!result.is_maximum() && may_retry) result = ascend(likelihood, rough, procedure);
  if (!result.is_maximum() && !procedure.constraints && rough.sum() > kLargestTotal) {
    result.remark =
        "The rows agree to six digits or more, so alpha is too large for its maximum to be verified.";
  }
  return result;
}

class DirichletSubject final : public SampleSubject {
 public:
  using SampleSubject::SampleSubject;

  likelihood::Likelihood& likelihood(std::span<const int> = {}) override {
    if (!slots_[0].is_fixed) return likelihood_;
    return fixed_.emplace(likelihood_.value(slots_[0].value), likelihood_.observations());
  }

  Vector locate(const std::vector<Slot>& point) override { return point[0].value; }

 private:
  Result fit(const std::vector<Slot>& slots, const Procedure& procedure) override {
    if (likelihood_.rows() == 0) return no_estimate(Status::invalid, 0);
    return fit_alpha(likelihood_, slots[0], procedure, sample_.precisions().maxCoeff())
        .counted(likelihood_.rows(), likelihood_.observations());
  }

  std::vector<Slot> slots_at(const Vector& alpha) override { return {{alpha}}; }

  DirichletLikelihood likelihood_{sample_, share_tolerance(sample_)};
  std::optional<FixedLikelihood> fixed_;
};

}  // namespace

double share_tolerance(const Sample& sample) {
  return std::max(1e-9, 4 * std::sqrt(sample.dimension()) * sample.precisions().maxCoeff());
}

std::unique_ptr<Natural> natural_dirichlet(Sample& sample, const std::vector<Slot>&) {
  DirichletLikelihood likelihood(sample, share_tolerance(sample));
  return likelihood.rows() == 0 ? nullptr : std::make_unique<NaturalDirichlet>(std::move(likelihood));
}

std::unique_ptr<SampleSubject> dirichlet_subject(Sample sample, std::vector<Slot> slots) {
  return std::make_unique<DirichletSubject>(std::move(sample), std::move(slots));
}

}  // namespace wilks::multivariate
