#include "empirical/turnbull.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "watch/watch.hpp"

namespace wilks::empirical {
namespace {

using Eigen::VectorXd;

constexpr double kSettled = 1e-8;
// Iterations times spans. The last digits come slowly, and no picture shows them.
constexpr double kMostWork = 5e7;

struct Span {
  Eigen::Index first, last;
  double weight;
};

std::vector<Span> spans_of(const Eigen::MatrixXd& table) {
  std::vector<Span> spans;
  for (Eigen::Index length = 1; length < table.rows(); ++length) {
    for (Eigen::Index first = 0; first + length < table.rows(); ++first) {
      if (const double weight = table(first, first + length); weight > 0)
        spans.push_back({first, first + length, weight});
    }
  }
  return spans;
}

// For the cell above each edge, the sum of weight / probability over the spans that hold it.
void pull(const std::vector<Span>& spans, const VectorXd& below, VectorXd& out) {
  out.setZero(below.size());
  for (const auto& [first, last, weight] : spans) {
    const double ratio = weight / std::max(below[last] - below[first], 1e-12);
    out[first] += ratio, out[last] -= ratio;
  }
  std::partial_sum(out.begin(), out.end(), out.begin());
}

}  // namespace

VectorXd turnbull(const Eigen::MatrixXd& seen, const Eigen::MatrixXd& visible) {
  const Eigen::Index edges = seen.rows();
  if (edges < 2 || seen.cols() != edges || visible.rows() != edges || visible.cols() != edges)
    throw std::invalid_argument("the tables must be square, and of one size");
  const std::vector<Span> rows = spans_of(seen), windows = spans_of(visible);
  VectorXd below = VectorXd::LinSpaced(edges, 0, 1), next = below, gain, loss;
  for (double work = 0; work < kMostWork; work += rows.size() + windows.size() + 4 * edges) {
    watch::tick();
    pull(rows, below, gain), pull(windows, below, loss);
    const double least = 1e-9 * loss.maxCoeff();
    for (Eigen::Index k = 0; k + 1 < edges; ++k)
      next[k + 1] = next[k] + (below[k + 1] - below[k]) * std::max(gain[k], 0.0) / std::max(loss[k], least);
    next /= double{next[edges - 1]};
    below.swap(next);
    if (!((below - next).cwiseAbs().maxCoeff() > kSettled)) break;
  }
  return below;
}

}  // namespace wilks::empirical
