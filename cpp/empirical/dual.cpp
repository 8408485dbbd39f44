// The sum is concave and self-concordant in the multipliers. So it has a maximum if and only if Newton's
// decrement falls below 1 somewhere, and no bound if some multipliers make no t negative. With weights below
// 1, that holds for the sum over the lightest of them.
#include "empirical/dual.hpp"

#include <array>

#include "engine/threads.hpp"

namespace wilks::empirical {
namespace {

constexpr int kMostChunks = 64;
// Beside the edge of the hull, each step doubles the multipliers.
constexpr int kMaxIterations = 2500;
// Squared decrements. Below the first, full steps converge quadratically.
constexpr double kQuadratic = 1.0 / 16, kConverged = 1e-10;
// Beyond this, 1 + t has too few digits left to tell the inside of the hull from its edge.
constexpr double kMostCancellation = 1e13;
// A smaller share of an equation's squares, beside those of earlier equations, is rounding.
constexpr double kLeastPivot = 1e-14;

// Makes the basis orthonormal under the Gram matrix, and moves the gradient along. Working in the last basis
// keeps the digits that the Gram matrix of nearly collinear columns would lose. Only rows that count alike
// (`may_drop`) can show that an equation is redundant.
void orthonormalise(Point& point, Matrix& gram, bool may_drop) {
  const Eigen::Index count = point.basis.cols(), rows = gram.rows();
  const Vector squares = gram.diagonal();
  for (Eigen::Index j = 0; j < count; ++j) {
    const double least = kLeastPivot * squares[j];
    const bool is_dropped = !(gram(j, j) > (may_drop ? least : 0)) && (may_drop || least == 0);
    if (is_dropped && point.redundant < 0) point.redundant = static_cast<int>(j);
    const double scale = is_dropped ? 0 : 1 / std::sqrt(std::max(gram(j, j), least));
    gram.col(j) *= scale;
    point.basis.col(j) *= scale;
    for (Eigen::Index k = j + 1; k < count; ++k) {
      gram.col(k).tail(rows - k) -= gram(k, j) * gram.col(j).tail(rows - k);
      point.basis.col(k) -= gram(k, j) * point.basis.col(j);
    }
  }
}

}  // namespace

Vector Moments::sizes() const {
  const Vector largest = greatest.cwiseMax(-least);
  return (largest.array() > 1e-300).select(largest, 1);
}

Sample::Sample(engine::Table rows) : table(std::move(rows)), total(static_cast<double>(table.rows)) {
  if (table.weights < 0) return;
  total = 0;
  engine::Block block;
  for (std::int64_t index = 0; index < table.blocks(); ++index) {
    block.load(table, index);
    const auto weights = Vector::Map(block.weights(), block.rows());
    for (double weight : weights) total += weight, lightest = std::min(lightest, weight);
  }
}

Dual::Dual(const Equations& equations, const Sample& sample, int threads, const Vector& units)
    : equations_(equations),
      evaluator_(equations.program),
      chunks_(sample.table, kMostChunks),
      scratch_(engine::thread_count(threads)),
      units_(units),
      rows_(sample.total),
      lightest_(sample.lightest) {
  evaluator_.bind(sample.table, {}, static_cast<int>(scratch_.size()));
}

void Dual::set(const Vector& x, const Vector& multipliers) {
  Vector parameters(2 * x.size() + multipliers.size());
  parameters << x.cwiseProduct(units_), units_, multipliers;
  evaluator_.set_parameters(parameters.data());
}

Moments Dual::moments(const Vector& x) {
  Matrix sums(equations_.count, 3 + equations_.size);
  set(x, Vector::Zero(equations_.count));
  evaluator_.run(Equations::kMoments, sums.data());
  return {sums.col(0) / rows_, sums.col(1), sums.col(2), sums.rightCols(equations_.size) / rows_};
}

// Returns the Gram matrix of the plan's rows, with the equations in the point's basis, and of ones.
Matrix Dual::run(Equations::Plan plan, const Point& point, const Vector& multipliers, double* scalars) {
  static const auto ones = [] {
    std::array<double, engine::kRegisterStride> filled;
    filled.fill(1);
    return filled;
  }();
  const int count = equations_.count, width = count + (plan == Equations::kProfile ? equations_.size : 0) + 1;
  std::vector<Matrix> grams(chunks_.count(), Matrix::Zero(width, width));
  const auto consume = [&](const engine::Block& block, const double* const* outputs) {
    auto& scratch = scratch_[block.seat];
    if (!scratch) scratch = std::make_unique<engine::Registers>(count);
    thread_local std::vector<double*> columns;
    columns.resize(width);
    for (int j = 0; j < width - 1; ++j)
      columns[j] = j < count ? (*scratch)[j] : const_cast<double*>(outputs[j]);
    columns.back() = const_cast<double*>(ones.data());
    const kernels::MatrixKernels& kernels = kernels::matrix_kernels();
    kernels.multiply(columns.data(), count, {outputs, count}, point.basis.data(), count,
                     kernels::Shape::upper, block.rows());
    kernels.add_gram(grams[block.chunk].data(), width, {columns.data(), width}, block.weights(),
                     block.rows());
  };
  const engine::RowSink sink{consume, false, kMostChunks};
  set(point.x, multipliers);
  evaluator_.run(plan, scalars, &sink);
  for (std::size_t chunk = 1; chunk < grams.size(); ++chunk) grams[0] += grams[chunk];
  return std::move(grams[0]);
}

Dual::Trial Dual::attempt(const Point& point, const Vector& multipliers) {
  double scalars[3];
  Matrix gram = run(Equations::kDual, point, multipliers, scalars);
  const bool is_defined = scalars[1] > -1 && std::isfinite(scalars[0]) && gram.allFinite();
  return {is_defined ? scalars[0] : -INFINITY, scalars[1], scalars[2], std::move(gram)};
}

// Whether there is a maximum.
bool Dual::climb(Point& point, Trial trial, bool is_cold) {
  double previous = INFINITY;
  for (int iteration = 0; iteration < kMaxIterations && trial.value > -INFINITY; ++iteration) {
    if ((trial.least >= 0 && trial.value > 0) || trial.cancellation > kMostCancellation) return false;
    orthonormalise(point, trial.gram, is_cold && iteration == 0);
    const Vector gradient = trial.gram.row(equations_.count).head(equations_.count);
    const Vector step = point.basis * gradient;
    const double gain = gradient.squaredNorm(), decrement = gain / lightest_;
    if (decrement < kConverged || (previous < kQuadratic && decrement > previous / 2)) {
      point.multipliers += step;
      point.at.value = -(trial.value + gain / 2);
      return true;
    }
    previous = decrement;

    // This much of the step is certain to gain.
    const double safe = decrement < kQuadratic ? 1 : 1 / (1 + std::sqrt(decrement));
    for (double length = 1;;) {
      Trial next = attempt(point, point.multipliers + length * step);
      if (next.value > trial.value + 0.1 * length * gain || length <= safe) {
        point.multipliers += length * step;
        trial = std::move(next);
        break;
      }
      length = std::max(length / 2, safe);
    }
  }
  return false;
}

// The multipliers are at their maximum, so they move the Hessian in x and not the gradient.
void Dual::differentiate(Point& point) {
  const int count = equations_.count, size = equations_.size;
  Vector sums(count * size + size * (size + 1) / 2);
  Matrix gram = run(Equations::kProfile, point, point.multipliers, sums.data());
  orthonormalise(point, gram, false);
  const Matrix mixed = point.basis.transpose().lazyProduct(Matrix::Map(sums.data(), count, size)) -
                       gram.block(count, 0, size, count).transpose();
  point.drift = point.basis.lazyProduct(mixed);
  point.at.gradient = -gram.row(count + size).segment(count, size);
  point.at.hessian = -mixed.transpose().lazyProduct(mixed);
  const double* bend = sums.data() + count * size;
  for (int k = 0; k < size; ++k) {
    for (int l = k; l < size; ++l) {
      point.at.hessian(k, l) = point.at.hessian(l, k) += gram(count + l, count + k) - *bend++;
    }
  }
}

Point Dual::solve(const Vector& x, const Point& near) {
  Point point;
  point.x = x;
  Trial trial{-INFINITY, 0, 0, {}};
  if (near.is_possible() && near.redundant < 0) {
    point.basis = near.basis;
    point.multipliers = near.multipliers + near.drift * (x - near.x);
    trial = attempt(point, point.multipliers);
  }
  const bool is_cold = !(trial.value > 0) || trial.cancellation > kMostCancellation;
  if (is_cold) {
    point.basis = moments(x).sizes().cwiseInverse().asDiagonal();
    point.multipliers.setZero(equations_.count);
    trial = attempt(point, point.multipliers);
  }
  if (climb(point, std::move(trial), is_cold)) differentiate(point);
  return point;
}

void Dual::weights(const Point& point, double* out) {
  const engine::RowSink sink{[&](const engine::Block& block, const double* const* outputs) {
    for (int i = 0; i < block.rows(); ++i)
      out[block.first_row() + i] = outputs[0][i] * (block.weights() ? block.weights()[i] : 1) / rows_;
  }};
  set(point.x, point.multipliers);
  evaluator_.run(Equations::kWeights, nullptr, &sink);
}

}  // namespace wilks::empirical
