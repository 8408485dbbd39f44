#include "multivariate/patterns.hpp"

#include <memory>
#include <unordered_map>
#include <utility>

#include "multivariate/factor.hpp"
#include "multivariate/remote.hpp"

namespace wilks::multivariate {
namespace {

// Numbers the patterns in order of appearance. Each word of a row's bits refines the number of those before.
class Numbering {
 public:
  explicit Numbering(int d) : words_((d - 1) / kWordBits + 1), scratch_(kWordBits + 1, engine::kBlockRows) {
    for (int k = 0; k < kWordBits; ++k) powers_[k] = std::ldexp(1.0, k);
    for (auto& known : words_) known.max_load_factor(0.25);
  }

  void number_rows(const Panel& values, int n, std::uint64_t* numbers) {
    std::fill_n(numbers, n, 0);
    for (int word = 0; word < std::ssize(words_); ++word) {
      const int first = word * kWordBits, count = std::min(kWordBits, values.count() - first);
      for (int k = 0; k < count; ++k)
        operations().not_equal(scratch_[1 + k], values[first + k], values[first + k], n);
      kernels::matrix_kernels().multiply(scratch_.pointers(), 1, scratch_.columns(1, count), powers_,
                                         kWordBits, kernels::Shape::full, n);
      auto& known = words_[word];
      for (int i = 0; i < n; ++i) {
        const std::uint64_t key = numbers[i] << kWordBits | static_cast<std::uint32_t>(scratch_[0][i]);
        numbers[i] = known.try_emplace(key, known.size()).first->second;
      }
    }
  }

 private:
  static constexpr int kWordBits = 24;
  std::vector<std::unordered_map<std::uint64_t, std::uint64_t>> words_;
  double powers_[kWordBits];
  Panel scratch_;
};

// The rows of one pattern wait here until there are enough for the matrix kernels.
struct Group {
  std::vector<double> waiting;  // row by row, each followed by its weight
  int count = 0;
  std::unique_ptr<Scatter> scatter;  // most patterns are too rare to need one before the end
};

class Grouper {
 public:
  explicit Grouper(int d) : d_(d), numbering_(d), batch_(d + 1, kBatchRows) {}

  void add(const RowBlock& block, int n) {
    std::uint64_t numbers[engine::kBlockRows];
    numbering_.number_rows(block.values(), n, numbers);
    for (int i = 0; i < n; ++i) {
      if (numbers[i] == groups_.size()) groups_.emplace_back();
      Group& group = groups_[numbers[i]];
      const std::size_t used = group.count * (d_ + 1);
      if (used == group.waiting.size()) group.waiting.resize(used == 0 ? d_ + 1 : 2 * used);
      Eigen::Map<Vector>(&group.waiting[used], d_) = block.values().row(i);
      group.waiting[used + d_] = block.weights()[i];
      if (++group.count == kBatchRows) flush(group);
    }
  }

  std::vector<Pattern> finish() {
    std::vector<Pattern> patterns;
    for (Group& group : groups_) {
      if (group.count > 0) flush(group);
      if (!group.scatter->is_usable()) return {};
      patterns.push_back(as_pattern(*group.scatter, missing_in(group)));
      group = {};
    }
    return patterns;
  }

 private:
  static constexpr int kBatchRows = 128;

  std::vector<int> missing_in(const Group& group) const {
    std::vector<int> missing;
    for (int j = 0; j < d_; ++j) {
      if (std::isnan(group.waiting[j])) missing.push_back(j);
    }
    return missing;
  }

  void flush(Group& group) {
    constexpr std::ptrdiff_t kBytes = sizeof(double);
    const int n = std::exchange(group.count, 0);
    const kernels::StridedMatrix rows{reinterpret_cast<const char*>(group.waiting.data()), (d_ + 1) * kBytes,
                                      kBytes, d_ + 1, false};
    kernels::matrix_kernels().pack(batch_.pointers(), rows, nullptr, n);
    for (int j : missing_in(group)) batch_.column(j, n) = 0;
    if (!group.scatter) group.scatter = std::make_unique<Scatter>(d_);
    group.scatter->add(batch_, batch_[d_], n);
  }

  int d_;
  Numbering numbering_;
  std::vector<Group> groups_;
  Panel batch_;
};

}  // namespace

void Scatter::merge_mean(const Vector& its_mean, double its_weight, std::int64_t its_rows) {
  const Vector gap = its_mean - mean;
  const double share = its_weight / (weight + its_weight);
  const Eigen::Index d = mean.size();
  for (Eigen::Index j = 0; j < d; ++j)
    products.col(j).tail(d - j) += weight * share * gap[j] * gap.tail(d - j);
  mean += share * gap;
  weight += its_weight;
  rows += its_rows;
}

void Scatter::add(const Panel& values, const double* weights, int n) {
  const double its_weight = weights ? sum(weights, n) : n;
  const int d = static_cast<int>(mean.size());
  Vector its_mean(d);
  for (int j = 0; j < d; ++j) {
    its_mean[j] = (weights ? dot(values[j], weights, n) : sum(values[j], n)) / its_weight;
    operations().subtract(values[j], values[j], its_mean[j], n);
  }
  kernels::matrix_kernels().add_gram(products.data(), d, values.columns(0, d), weights, n);
  merge_mean(its_mean, its_weight, n);
}

void Scatter::operator+=(const Scatter& other) {
  if (other.rows == 0) return;
  products += other.products;
  merge_mean(other.mean, other.weight, other.rows);
}

bool Scatter::is_usable() const {
  const auto squares = products.diagonal().array();
  return rows > 0 && products.allFinite() && (squares == 0 || squares > 1e-300 * weight).all();
}

Matrix Scatter::covariance_about(const Vector& centre) const {
  Matrix covariance = products.selfadjointView<Eigen::Lower>();
  const Vector gap = mean - centre;
  covariance = covariance / weight + gap.lazyProduct(gap.transpose());
  return covariance;
}

Scatter scatter_of(const Sample& sample, const Matrix* whitener) {
  if (sample.table().remote) return remote_of(sample).scatter_of(sample, whitener);
  const int d = sample.dimension();
  const Matrix upper = whitener ? Matrix(whitener->transpose()) : Matrix();
  const auto add = [&](Scatter& scatter, const RowBlock& block, int n, const Panel& whitened) {
    if (whitener) {
      kernels::matrix_kernels().multiply(whitened.pointers(), d, block.values().columns(), upper.data(), d,
                                         kernels::Shape::upper, n);
    }
    scatter.add(whitener ? whitened : block.values(), block.weights_or_null(), n);
  };
  return sum_rows(sample, Scatter(d), whitener ? d : 0, add);
}

Pattern as_pattern(const Scatter& scatter, std::vector<int> missing) {
  return {std::move(missing), scatter.rows, scatter.weight, scatter.mean, thin_root(scatter.products)};
}

std::vector<Pattern> group_by_pattern(const Sample& sample) {
  if (sample.table().remote) return remote_of(sample).group_by_pattern(sample);
  Grouper grouper(sample.dimension());
  RowBlock block(sample);
  for (std::int64_t index = 0; index < sample.table().blocks(); ++index) {
    grouper.add(block, block.load(index));
  }
  return grouper.finish();
}

Pattern pattern_of(const Sample& sample, const Scatter& scatter) {
  const Matrix factor = lower_root(scatter.products / scatter.weight);
  const Dependence found = find_dependence(factor, sample.rounding());
  if (!found.columns.empty() || found.inflation <= kIllConditioned) return as_pattern(scatter);
  const Matrix whitener = invert_lower(factor);
  Pattern pattern = as_pattern(scatter_of(sample, &whitener));
  pattern.mean = scatter.mean;
  pattern.spread = factor * pattern.spread;
  return pattern;
}

std::vector<Pattern> patterns_of(const Sample& sample) {
  Sample complete = sample;
  if (sample.marginalizes()) {
    std::vector<Pattern> patterns = group_by_pattern(sample);
    if (patterns.size() != 1 || !patterns[0].missing.empty()) return patterns;
    complete.omit_incomplete_rows();
  }
  const Scatter scatter = scatter_of(complete);
  if (!scatter.is_usable()) return {};
  return {pattern_of(complete, scatter)};
}

}  // namespace wilks::multivariate
