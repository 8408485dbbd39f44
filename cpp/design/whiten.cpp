#include "design/whiten.hpp"

#include <numeric>

#include "design/scans.hpp"
#include "optimize/curvature.hpp"

namespace wilks::design {
namespace {

using Whitened = Design::Whitened;

// Sums of centred rows lose as many digits as whitening inflates their variances.
constexpr double kMostInflation = 1e6;
// A smaller share of a column's square is the rounding of the sums, and is left for the next round.
constexpr double kLeastPivot = 1e-12;
constexpr int kMostRounds = 6;
// What is left of a column counts as nothing below this share of the terms that cancelled.
constexpr double kDoubleRounding = 2e-13, kFloatRounding = 2.4e-7;

// The places of neighbouring sparse columns that have a single 1 in every row, as all levels of a factor do.
std::vector<int> find_partition(const Design& design, const engine::Table& table) {
  if (design.sparse_count() == 0) return {};
  const Vector entries = count_entries(design, table);
  double total = 0;
  for (int first = 0, last = 0; last < design.sparse_count();) {
    total += entries[last++];
    while (total > table.rows) total -= entries[first++];
    if (total == table.rows && sum_to_one(design, table, first, last)) {
      return {design.sparse_places.begin() + first, design.sparse_places.begin() + last};
    }
  }
  return {};
}

class Whitener {
 public:
  Whitener(Design& design, const engine::Table& table, double precision, int threads)
      : design_(design),
        table_(table),
        precision_(precision),
        threads_(threads),
        count_(design.dense_count()) {}

  void run(Basis basis) {
    const Extent extent = measure(design_, table_, threads_);
    design_.is_finite = extent.sum.allFinite() && extent.weight > 0 && extent.weight < INFINITY;
    if (!design_.is_finite) return;
    weight_ = extent.weight;
    design_.sparse.one_per_row = extent.one_per_row;
    find_intercept(extent);
    if (basis == Basis::natural) return;
    if (design_.intercept == 0 && count_ > 0 && precision_ == 0) {
      design_.partition_places = find_partition(design_, table_);
    }
    centre_and_scale(extent);
    scale_sparse();
    if (count_ > 0 && basis == Basis::whitened) whiten_dense();
    if (design_.sparse_count() > 0 && design_.collinear.empty()) examine_sparse();
    if (design_.intercept == 0) return;
    design_.constant.setZero();
    design_.constant[design_.dense_places[0]] = 1 / (design_.whitening(0, 0) * design_.intercept);
  }

 private:
  // Means over rows, in the present coordinates.
  struct Moments {
    Matrix gram;
    Vector mean;
  };

  void find_intercept(const Extent& extent);
  void centre_and_scale(const Extent& extent);
  void scale_sparse();
  Moments moments(const Design& design, std::int64_t stride) const;
  Moments dense_moments(std::int64_t stride) const;
  double orthogonalise(const Moments& moments);
  void note_relation(const Vector& direction, int place);
  void whiten_dense();
  void examine_sparse();

  Design& design_;
  const engine::Table& table_;
  double precision_, weight_ = 0;
  int threads_, count_;
  Vector reaches_, roundings_;  // of each dense column: its greatest size once centred, and its uncertainty
  std::vector<bool> is_redundant_;
};

void Whitener::find_intercept(const Extent& extent) {
  int constant = 0;
  while (constant < count_ &&
         !(extent.least[constant] == extent.most[constant] && extent.most[constant] != 0)) {
    ++constant;
  }
  if (constant < count_) {
    design_.intercept = extent.most[constant];
    const auto to_front = design_.dense_places.begin() + constant;
    std::rotate(design_.dense_places.begin(), to_front, to_front + 1);
    std::iota(design_.packed_as.begin(), design_.packed_as.begin() + constant, 1);
    design_.packed_as[constant] = 0;
  }
}

void Whitener::centre_and_scale(const Extent& extent) {
  reaches_.resize(count_), roundings_.resize(count_);
  int source = 0;
  for (const kernels::StridedMatrix& panel : design_.panels) {
    for (const int last = source + panel.columns; source < last; ++source) {
      const int j = design_.packed_as[source];
      const double least = extent.least[source], most = extent.most[source];
      const bool is_centred = design_.intercept != 0 ? j > 0 : !design_.partition_places.empty();
      const double centre = is_centred ? std::clamp(extent.sum[source] / weight_, least, most) : 0;
      design_.centres[j] = centre;
      reaches_[j] = most > centre || least < centre ? std::max(most - centre, centre - least) : 1;
      roundings_[j] = panel.single && most > least ? kFloatRounding : kDoubleRounding;
      design_.whitening(j, j) = std::ldexp(1.0, -std::ilogb(reaches_[j]));
    }
  }
  design_.spreads = reaches_;
  const bool squares_overflow = (reaches_.array() < 1e-100 || reaches_.array() > 1e100).any();
  design_.whitened = squares_overflow ? Whitened::rows : Whitened::sums;
}

// A step of 1 then moves no row's predictor by more than that.
void Whitener::scale_sparse() {
  if (design_.sparse_count() == 0) return;
  const Vector largest = largest_entries(design_, table_);
  design_.sparse_scales = (largest.array() > 0).select(largest.cwiseInverse(), 1);
}

Whitener::Moments Whitener::moments(const Design& design, std::int64_t stride) const {
  Products products = products_of_moments(design);
  const double weight = add_moments(design, table_, stride, threads_, products);
  Moments result{Matrix::Zero(design.size(), design.size()), Vector::Zero(design.size())};
  products.write(0, result.mean);
  products.write(1, result.gram);
  result.mean /= weight, result.gram /= weight;
  if (precision_ == 0) return result;
  Vector ridge = Vector::Constant(design.size(), precision_ / weight_);
  if (design.intercept != 0) ridge[design.dense_places[0]] = 0;
  design.add_curvatures(ridge.data(), result.gram);
  return result;
}

// Of the dense columns alone, in the order in which they are packed.
Whitener::Moments Whitener::dense_moments(std::int64_t stride) const {
  Design dense = design_;
  dense.sparse_places.clear();
  std::iota(dense.dense_places.begin(), dense.dense_places.end(), 0);
  return moments(dense, stride);
}

void Whitener::note_relation(const Vector& direction, int place) {
  const Vector influence = design_.influence(direction.data()).cwiseAbs();
  Vector sizes = influence;  // without what undoes the centres, which can dwarf the rest
  if (design_.intercept != 0) sizes[design_.intercept_place()] = 0;
  for (int level : design_.partition_places) sizes[level] = std::abs(direction[level]);
  const double scale = sizes.maxCoeff();
  std::vector<int>& involved = design_.collinear.emplace_back();
  for (int j = 0; j < design_.size(); ++j) {
    if (j == place || influence[j] > 1e-5 * scale) involved.push_back(j);
  }
}

// Gram and Schmidt's method on the moments. Returns the greatest inflation of a variance.
double Whitener::orthogonalise(const Moments& moments) {
  const Matrix& gram = moments.gram;
  const Matrix before = design_.whitening;
  Matrix step = Matrix::Zero(count_, count_);
  double inflation = 1;
  for (int j = 0; j < count_; ++j) {
    if (is_redundant_[j]) continue;
    const auto earlier = step.topLeftCorner(j, j);
    const Vector overlap = earlier.transpose() * gram.col(j).head(j);
    auto column = step.col(j).head(j + 1);
    column << -(earlier * overlap), 1;
    const double left = std::sqrt(std::max(gram(j, j) - overlap.squaredNorm(), kLeastPivot * gram(j, j)));

    const Vector terms = before.leftCols(j + 1) * column;
    const Vector sizes = design_.centres.cwiseAbs() + design_.spreads;
    if (!(left > terms.cwiseAbs().cwiseProduct(sizes).dot(roundings_))) {
      design_.whitening.col(j) = terms;
      is_redundant_[j] = true;
      column.setZero();
      continue;
    }
    column /= left;
    design_.whitening.col(j) = terms / left;
    inflation = std::max(inflation, column.cwiseAbs2().dot(gram.diagonal().head(j + 1)));
  }
  const Vector constant = step.transpose() * moments.mean;
  for (int j = 0; j < count_; ++j) design_.constant[design_.dense_places[j]] = constant[j];
  return inflation;
}

void Whitener::whiten_dense() {
  const Vector scales = design_.whitening.diagonal();
  const auto first_round = [&](std::int64_t stride) {
    design_.whitening = scales.asDiagonal();
    is_redundant_.assign(count_, false);
    const Moments found = dense_moments(stride);
    design_.spreads = found.gram.diagonal().cwiseSqrt().cwiseQuotient(scales);
    return orthogonalise(found);
  };
  // Some of the blocks will do, unless they miss what is rare or leave the columns in doubt.
  const std::int64_t stride = table_.rows / (4096 + 20 * count_);
  if (stride > 1 && first_round(stride) < kMostInflation && std::ranges::count(is_redundant_, true) == 0 &&
      (reaches_.array() < 1e3 * design_.spreads.array()).all()) {
    return;
  }
  double inflation = first_round(1);
  for (int round = 1; round < kMostRounds && inflation > kMostInflation; ++round) {
    design_.whitened = Whitened::rows;
    inflation = orthogonalise(dense_moments(1));
  }
  for (int j = 0; j < count_; ++j) {
    if (is_redundant_[j])
      note_relation(Vector::Unit(design_.size(), design_.dense_places[j]), design_.dense_places[j]);
  }
  // Constraints may still determine a redundant column's coefficient, so it keeps a coordinate.
  for (int j = 0; j < count_; ++j) {
    if (is_redundant_[j]) design_.whitening.col(j) = scales[j] * Vector::Unit(count_, j);
  }
}

void Whitener::examine_sparse() {
  Moments found = moments(design_, 1);
  design_.is_finite = found.mean.allFinite();
  if (!design_.is_finite) return;
  found.gram *= -1;
  const optimize::Evaluation at{0, Vector::Zero(design_.size()), std::move(found.gram)};
  optimize::Curvature curvature;
  curvature.factor(at, 1);
  design_.constant = found.mean;
  curvature.solve_in_place(design_.constant);
  if (curvature.weakest() > 10 * kLeastPivot) return;
  const Matrix flat = optimize::Curvature::flat_directions(at, 1);
  for (int k = 0; k < flat.cols(); ++k) note_relation(flat.col(k), -1);
}

}  // namespace

void choose_coordinates(Design& design, const engine::Table& table, Basis basis, double precision,
                        int threads) {
  // Of the table, only what decides the weight of a row need be read.
  engine::Table counts = table;
  if (!table.omit_missing) {
    counts.columns.assign(table.weights >= 0, table.columns[std::max(table.weights, 0)]);
    counts.weights = std::min(table.weights, 0);
  }
  Whitener(design, counts, precision, engine::Chunks(table).threads(threads)).run(basis);
}

}  // namespace wilks::design
