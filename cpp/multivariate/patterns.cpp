#include "multivariate/patterns.hpp"

#include <memory>
#include <string>
#include <unordered_map>

#include "multivariate/factor.hpp"

namespace wilks::multivariate {
namespace {

// The rows of one pattern wait here until they fill a block.
struct Group {
  std::vector<int> missing;
  std::vector<double> waiting;       // row by row, each followed by its weight
  std::unique_ptr<Scatter> scatter;  // most patterns are too rare to need one before the end
};

class Grouper {
 public:
  explicit Grouper(int d)
      : d_(d),
        key_((d + 7) / 8, 0),
        row_(d + 1),
        values_(d, engine::kBlockRows),
        weights_(1, engine::kBlockRows) {}

  void add_row(const RowBlock& block, int i) {
    for (int first = 0; first < d_; first += 8) {
      unsigned bits = 0;
      for (int j = first; j < std::min(d_, first + 8); ++j) {
        row_[j] = block.values()[j][i];
        bits |= unsigned{std::isnan(row_[j])} << (j - first);
      }
      key_[first / 8] = static_cast<char>(bits);
    }
    row_[d_] = block.weights()[i];
    Group& group = find_group();
    group.waiting.insert(group.waiting.end(), row_.begin(), row_.end());
    if (group.waiting.size() == engine::kBlockRows * row_.size()) flush(group);
  }

  std::vector<Pattern> finish() {
    std::vector<Pattern> patterns;
    for (Group& group : groups_) {
      if (!group.waiting.empty()) flush(group);
      if (!group.scatter->is_usable()) return {};
      patterns.push_back(as_pattern(*group.scatter, std::move(group.missing)));
      group = {};
    }
    return patterns;
  }

 private:
  Group& find_group() {
    const auto [found, is_new] = index_.try_emplace(key_, groups_.size());
    if (is_new) {
      groups_.emplace_back();
      for (int j = 0; j < d_; ++j) {
        if (std::isnan(row_[j])) groups_.back().missing.push_back(j);
      }
    }
    return groups_[found->second];
  }

  void flush(Group& group) {
    const int n = static_cast<int>(group.waiting.size() / row_.size());
    const auto unpack = [&](int first, const Panel& out) {
      const kernels::StridedMatrix rows{reinterpret_cast<const char*>(group.waiting.data() + first),
                                        std::ssize(row_) * std::ptrdiff_t{sizeof(double)}, sizeof(double),
                                        out.count(), false};
      kernels::matrix_kernels().pack(out.pointers(), rows, nullptr, n);
    };
    unpack(0, values_);
    unpack(d_, weights_);
    for (int j : group.missing) values_.column(j, n) = 0;
    if (!group.scatter) group.scatter = std::make_unique<Scatter>(d_);
    group.scatter->add(values_, weights_[0], n);
    group.waiting.clear();
  }

  int d_;
  std::string key_;  // a bit for each missing value of the row
  std::vector<double> row_;
  std::unordered_map<std::string, std::size_t> index_;
  std::vector<Group> groups_;
  Panel values_, weights_;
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
  Vector its_mean(values.count());
  for (int j = 0; j < values.count(); ++j) {
    its_mean[j] = (weights ? dot(values[j], weights, n) : sum(values[j], n)) / its_weight;
    operations().subtract(values[j], values[j], its_mean[j], n);
  }
  kernels::matrix_kernels().add_gram(products.data(), products.rows(), values.columns(), weights, n);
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

Scatter scatter_of(const Sample& sample, const Matrix* whitener) {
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
  Grouper grouper(sample.dimension());
  RowBlock block(sample);
  for (std::int64_t index = 0; index < sample.table().blocks(); ++index) {
    const int n = block.load(index);
    for (int i = 0; i < n; ++i) grouper.add_row(block, i);
  }
  return grouper.finish();
}

}  // namespace wilks::multivariate
