// The multinomial likelihood, in deviances about the pooled shares, which do not cancel at large counts.
#include "estimate/constraints.hpp"
#include "multivariate/natural.hpp"
#include "multivariate/row_scores.hpp"
#include "multivariate/subject.hpp"

namespace wilks::multivariate {
namespace {

using optimize::Evaluation;
using optimize::Order;

struct Counts {
  Vector cells;  // summed over the rows; NaN if any is no count
  double weight;
  std::int64_t rows;
  double highest = 0;  // the log-likelihood at the pooled shares

  bool is_valid() const { return rows > 0 && std::isfinite(cells.sum()); }

  double value(const Vector& p) const {
    const double total = cells.sum();
    double deviance = 0;
    for (int j = 0; j < cells.size(); ++j) deviance += operations().deviance(cells[j], total * p[j]);
    return highest - deviance;
  }
};

Counts sum_counts(const Sample& sample) {
  const int d = sample.dimension();
  const auto add = [&](Vector& sums, const RowBlock& block, int n, const Panel& scratch) {
    for (int j = 0; j < d; ++j) {
      const double* counts = block.values()[j];
      operations().floor(scratch[0], counts, n);
      operations().not_equal(scratch[0], scratch[0], counts, n);
      sums[j] += sum(scratch[0], n) == 0 && least(counts, n) >= 0 ? dot(counts, block.weights(), n) : NAN;
    }
    sums[d] += sum(block.weights(), n);
    sums[d + 1] += n;
  };
  const Vector sums = sum_rows<Vector>(sample, Vector::Zero(d + 2), 1, add);
  return {sums.head(d), sums[d], static_cast<std::int64_t>(sums[d + 1])};
}

enum Scratch { kTotals, kFirst, kSecond, kScratchColumns };

// The weighted sum of log(k!) - k log(k) + k: what a deviance leaves of a factorial.
double sum_factorial_rests(const double* counts, const double* weights, int n, const Panel& scratch) {
  const Operations& op = operations();
  op.maximum(scratch[kFirst], counts, 1.0, n);
  stirling_error(scratch[kSecond], scratch[kFirst], n);
  op.log(scratch[kFirst], scratch[kFirst], n);
  scratch.column(kSecond, n) += scratch.column(kFirst, n) / 2 + kLogSqrt2Pi;
  op.minimum(scratch[kFirst], counts, 1.0, n);
  op.multiply(scratch[kFirst], scratch[kFirst], scratch[kSecond], n);
  return dot(scratch[kFirst], weights, n);
}

double loglik_of_rows(const Sample& sample, const Vector& p) {
  const Operations& op = operations();
  const auto add = [&](Vector& loglik, const RowBlock& block, int n, const Panel& scratch) {
    const Panel& counts = block.values();
    scratch.column(kTotals, n) = 0;
    for (int j = 0; j < counts.count(); ++j) op.add(scratch[kTotals], scratch[kTotals], counts[j], n);
    double of_block = sum_factorial_rests(scratch[kTotals], block.weights(), n, scratch);
    for (int j = 0; j < counts.count(); ++j) {
      of_block -= sum_factorial_rests(counts[j], block.weights(), n, scratch);
      op.multiply(scratch[kFirst], scratch[kTotals], p[j], n);
      op.deviance(scratch[kFirst], counts[j], scratch[kFirst], n);
      of_block -= dot(scratch[kFirst], block.weights(), n);
    }
    loglik[0] += of_block;
  };
  return sum_rows<Vector>(sample, Vector::Zero(1), kScratchColumns, add)[0];
}

Counts pool_counts(const Sample& sample) {
  Counts counts = sum_counts(sample);
  const double total = counts.cells.sum();
  if (counts.is_valid() && total > 0) counts.highest = loglik_of_rows(sample, counts.cells / total);
  return counts;
}

// The parameters are the odds of each cell against the fullest one. Its observations are single trials.
class MultinomialLikelihood final : public likelihood::Likelihood {
 public:
  MultinomialLikelihood(const Sample& sample, const Counts& counts)
      : sample_(sample), counts_(counts), total_(counts.cells.sum()) {
    counts.cells.maxCoeff(&fullest_);
    coordinates_.resize(counts.cells.size() - 1);
    for (likelihood::Coordinate& odds : coordinates_)
      odds.lower = 0, odds.lower_edge = likelihood::Edge::space;
  }

  Vector odds_of(const Vector& p) const { return others(p) / p[fullest_]; }
  Vector shares_of(const Vector& odds) const {
    Vector all = Vector::Ones(size() + 1);
    for (int i = 0; i < size(); ++i) all[cell_of(i)] = odds[i];
    return all / all.sum();
  }
  int fullest() const { return fullest_; }
  void count_from(int cell) { fullest_ = cell; }
  int cell_of(int coordinate) const { return coordinate + (coordinate >= fullest_); }
  double observations() const override { return total_; }

  void evaluate(const Vector& x, Order order, Evaluation& at) override {
    const Vector p = probabilities(x);
    at.value = counts_.value(p);
    if (order >= Order::gradient) at.gradient = others(counts_.cells - total_ * p);
    if (order == Order::hessian) at.hessian = -total_ * trial_covariance(others(p));
  }

  void information(const Vector& x, optimize::Information kind, Matrix& out) override {
    const Vector p = others(probabilities(x));
    const Vector seen = kind == optimize::Information::expected ? p : others(counts_.cells / total_);
    out = total_ * (trial_covariance(seen) + (seen - p) * (seen - p).transpose());
  }

  // Scores are those of whole rows, whose trials may depend on each other.
  auto scorer(const Vector& x) const {
    return [this, p = probabilities(x)](const RowBlock& block, int n, const Panel& out) {
      Eigen::ArrayXd trials = Eigen::ArrayXd::Zero(n);
      for (int j = 0; j < p.size(); ++j) trials += block.values().column(j, n);
      for (int i = 0; i < size(); ++i) {
        out.column(i, n) = block.values().column(cell_of(i), n) - trials * p[cell_of(i)];
      }
    };
  }

  void score_products(const Vector& x, Matrix& out) override {
    if (counts_.rows == 1)
      throw std::invalid_argument("one row of counts cannot show how the rows' scores vary");
    out = sum_score_products(sample_, size(), scorer(x));
  }

  void add_scores(const Vector& x, likelihood::ClusterSums& sums) override {
    add_to_clusters(sample_, sums, scorer(x));
  }

  void report(const Vector& x, Vector& estimates, Matrix* jacobian) override {
    estimates = probabilities(x);
    if (!jacobian) return;
    *jacobian = -estimates * others(estimates).transpose();
    for (int i = 0; i < size(); ++i) (*jacobian)(cell_of(i), i) += estimates[cell_of(i)];
  }

 private:
  static Matrix trial_covariance(const Vector& p) { return Matrix(p.asDiagonal()) - p * p.transpose(); }

  Vector others(const Vector& cells) const {
    return Vector::NullaryExpr(size(), [&](Eigen::Index i) { return cells[cell_of(static_cast<int>(i))]; });
  }

  Vector probabilities(const Vector& x) const {
    Vector odds;
    parameters(x, odds);
    return shares_of(odds);
  }

  const Sample& sample_;
  const Counts& counts_;
  double total_;
  int fullest_ = 0;
};

// The textbook's form, the sum of x log(p) over all positive p, for a constraint to bring back to the
// simplex. The last parameter is the sum of p.
class UnnormalisedLikelihood final : public likelihood::Likelihood {
 public:
  explicit UnnormalisedLikelihood(MultinomialLikelihood& shares) : shares_(shares), last_(shares.size()) {
    coordinates_.resize(last_ + 1);
    for (int i = 0; i < last_; ++i) coordinates_[i] = shares.coordinate(i);
    coordinates_[last_].lower = 0;
  }

  double observations() const override { return shares_.observations(); }

  void anchor_at(const Vector& parameters, bool allow_edges, Vector& x) override {
    shares_.anchor_at(parameters.head(last_), allow_edges, x);
    Likelihood::anchor_at(parameters, allow_edges, x);
  }

  void evaluate(const Vector& x, Order order, Evaluation& at) override {
    shares_.evaluate(x.head(last_), order, at);
    at.value += observations() * std::log(sum(x));
    if (order >= Order::gradient)
      at.gradient.conservativeResizeLike(Vector::Constant(size(), observations()));
    if (order == Order::hessian) pad(at.hessian);
  }

  void information(const Vector& x, optimize::Information kind, Matrix& out) override {
    shares_.information(x.head(last_), kind, out);
    pad(out);
  }

  void report(const Vector& x, Vector& estimates, Matrix* jacobian) override {
    shares_.report(x.head(last_), estimates, jacobian);
    estimates *= sum(x);
    if (!jacobian) return;
    *jacobian *= sum(x);
    pad(*jacobian);
    jacobian->col(last_) = estimates;
  }

 private:
  double sum(const Vector& x) const { return coordinates_[last_].value(x[last_]); }
  void pad(Matrix& matrix) const { matrix.conservativeResizeLike(Matrix::Zero(size(), size())); }

  MultinomialLikelihood& shares_;
  int last_;
};

// Whether an equality holds all over the simplex and not off it, as p.sum() - 1 does.
bool restates_simplex(const estimate::Constraints& constraints, MultinomialLikelihood& likelihood) {
  Vector x;
  const auto irregular = [](Eigen::Index i) { return 2 + std::sin(static_cast<double>(i + 1)); };
  likelihood.anchor_at(Vector::NullaryExpr(likelihood.size(), irregular), false, x);
  estimate::DerivedEvaluator function(constraints.function, likelihood);
  function.move_to(x, Order::gradient);
  for (int j = 0; j < constraints.size(); ++j) {
    if (constraints.is_inequality[j] || !function.jacobian().row(j).isZero(0)) continue;
    if (std::abs(function.values()[j]) < 8 * x.size() * function.rounding()[j]) return true;
  }
  return false;
}

Result ascend_unnormalised(MultinomialLikelihood& shares, Vector start, const Procedure& procedure) {
  UnnormalisedLikelihood likelihood(shares);
  start.conservativeResizeLike(Vector::Ones(likelihood.size()));
  Result result = ascend(likelihood, start, procedure);
  std::erase_if(result.culprits,
                [&](const estimate::Culprit& one) { return one.parameter == shares.size(); });
  std::erase(result.held, shares.size());
  if (result.parameters.size() > 0) result.parameters.conservativeResize(shares.size());
  // The model's count of parameters allows for that constraint already.
  if (result.is_maximum()) --result.active_constraints;
  return result;
}

class NaturalMultinomial final : public Natural {
 public:
  NaturalMultinomial(const Sample& sample, Counts counts)
      : sample_(sample), counts_(std::move(counts)), last_(sample.dimension() - 1) {}

  Evaluation evaluate(const Point& point, Order order) const override {
    const Vector& p = point[0].value;
    const Vector slopes = ratios(counts_.cells, p);
    return {counts_.value(p), slopes.head(last_).array() - slopes[last_],
            order == Order::hessian ? on_simplex(-ratios(slopes, p)) : Matrix()};
  }

  Matrix expected_information(const Point& point) const override {
    return on_simplex(counts_.cells.sum() * point[0].value.cwiseInverse());
  }

  Matrix scores(const Point& point) const override {
    return collect_rows(sample_, last_, [&](const RowBlock& block, int n, const Panel& out) {
      for (int i = 0; i < n; ++i) {
        const Vector slopes = ratios(block.values().row(i), point[0].value);
        out.row(i) = slopes.head(last_).array() - slopes[last_];
      }
    });
  }

 private:
  // An empty cell adds nothing, even where its probability is zero.
  static Vector ratios(const Vector& counts, const Vector& p) {
    return (counts.array() == 0).select(0, counts.cwiseQuotient(p));
  }

  // The last probability falls as any other rises.
  Matrix on_simplex(const Vector& curvatures) const {
    require_room_for_square("the Hessian", last_, 2);
    Matrix matrix = Matrix::Constant(last_, last_, curvatures[last_]);
    matrix.diagonal() += curvatures.head(last_);
    return matrix;
  }

  const Sample& sample_;
  Counts counts_;
  int last_;
};

std::vector<int> zeros_of(const Vector& odds) {
  std::vector<int> zeros;
  for (int i = 0; i < odds.size(); ++i) {
    if (odds[i] == 0) zeros.push_back(i);
  }
  return zeros;
}

Result closed_form(const Counts& counts, const MultinomialLikelihood& likelihood) {
  const double total = counts.cells.sum();
  const Eigen::ArrayXd p = counts.cells / total, rest = (total - counts.cells.array()) / total;
  const auto is_inside = p > 0 && rest > 0;
  const Vector root_odds = is_inside.select((p / rest).sqrt(), NAN);
  Result result = exact_result(is_inside.all() ? Status::converged : Status::boundary, counts.highest, p,
                               is_inside.select((p * rest / total).sqrt(), NAN));
  result.parameters = likelihood.odds_of(counts.cells);
  result.held = zeros_of(result.parameters);
  result.form_correlation = [root_odds] {
    Matrix correlation = -root_odds * root_odds.transpose();
    correlation.diagonal().setOnes();
    return correlation;
  };
  return result;
}

Result fit_probabilities(const Counts& counts, MultinomialLikelihood& likelihood, const Slot& p,
                         const Procedure& procedure) {
  const auto d = static_cast<int>(counts.cells.size());
  if (p.is_fixed) {
    const double loglik = counts.value(p.value);
    return exact_result(std::isfinite(loglik) ? Status::converged : Status::invalid, loglik, {}, {});
  }
  if (counts.cells.sum() == 0) return no_estimate(Status::unidentified, d, Flaw::no_trials);
  if (is_plain(procedure)) return closed_form(counts, likelihood);

  require_room_to_search(d - 1, d);
  // Inside the simplex, and for a named method well away from the closed form.
  const double padding = procedure.method == optimize::Method::automatic ? 0.5 : counts.cells.mean();
  const Vector start = p.is_given() ? p.value : Vector(counts.cells.array() + padding);
  const Vector odds = likelihood.odds_of(start);
  Result result = procedure.constraints && restates_simplex(*procedure.constraints, likelihood)
                      ? ascend_unnormalised(likelihood, odds, procedure)
                      : ascend(likelihood, odds, procedure);
  for (estimate::Culprit& culprit : result.culprits)
    culprit.parameter = likelihood.cell_of(culprit.parameter);
  return result;
}

class MultinomialSubject final : public SampleSubject {
 public:
  using SampleSubject::SampleSubject;

  likelihood::Likelihood& likelihood(std::span<const int> = {}) override {
    if (!slots_[0].is_fixed) return likelihood_;
    return fixed_.emplace(counts_.value(slots_[0].value), likelihood_.observations());
  }

  void resume(const Result& result) override { likelihood_.count_from(result.cell); }

  Vector locate(const std::vector<Slot>& point) override { return likelihood_.odds_of(point[0].value); }

 private:
  Result fit(const std::vector<Slot>& slots, const Procedure& procedure) override {
    if (!counts_.is_valid()) return no_estimate(Status::invalid, 0);
    // A search needs the fullest cell of its own counts.
    MultinomialLikelihood own(sample_, counts_);
    Result result = fit_probabilities(counts_, own, slots[0], procedure);
    result.cell = likelihood_.fullest();
    if (result.is_maximum() && !slots[0].is_fixed && own.fullest() != result.cell) {
      result.parameters = likelihood_.odds_of(result.estimates);
      result.held = zeros_of(result.parameters);
    }
    return std::move(result).counted(counts_.rows, counts_.weight);
  }

  std::vector<Slot> slots_at(const Vector& odds) override { return {{likelihood_.shares_of(odds)}}; }

  const Counts counts_ = pool_counts(sample_);
  MultinomialLikelihood likelihood_{sample_, counts_};
  std::optional<FixedLikelihood> fixed_;
};

}  // namespace

std::unique_ptr<Natural> natural_multinomial(Sample& sample, const std::vector<Slot>&) {
  Counts counts = pool_counts(sample);
  return counts.is_valid() ? std::make_unique<NaturalMultinomial>(sample, std::move(counts)) : nullptr;
}

std::unique_ptr<SampleSubject> multinomial_subject(Sample sample, std::vector<Slot> slots) {
  return std::make_unique<MultinomialSubject>(std::move(sample), std::move(slots));
}

}  // namespace wilks::multivariate
