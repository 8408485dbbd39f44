#include "inference/sample_resampling.hpp"

#include <limits>

namespace wilks::inference {
namespace {

using optimize::Matrix;
using optimize::Vector;

void fill_normal(sampling::Random& random, std::vector<double>& out) {
  static const kernels::Map ndtri = kernels::find_map("ndtri").by_scalars[0];
  double block[engine::kRegisterStride];
  for (std::size_t first = 0; first < out.size(); first += engine::kBlockRows) {
    const int n = static_cast<int>(std::min<std::size_t>(engine::kBlockRows, out.size() - first));
    std::generate_n(block, n, [&] { return random.uniform(); });
    engine::pad(block, n);
    ndtri(block, block, block, block, n);
    std::copy_n(block, n, out.data() + first);
  }
}

void fill_gamma(sampling::Random& random, double shape, Eigen::Ref<Vector> out) {
  static const sampling::Variate& gamma = sampling::find_variate("gamma");
  const engine::Registers registers(2);
  const double* const shapes = registers[0];
  std::fill_n(registers[0], engine::kRegisterStride, shape + (shape < 1));
  for (Eigen::Index first = 0; first < out.size(); first += engine::kBlockRows) {
    const int n = static_cast<int>(std::min<Eigen::Index>(engine::kBlockRows, out.size() - first));
    gamma.fill(random, registers[1], &shapes, n);
    for (int i = 0; shape < 1 && i < n; ++i) registers[1][i] *= std::pow(random.uniform(), 1 / shape);
    out.segment(first, n) =
        Eigen::Map<const Vector>(registers[1], n).cwiseMax(std::numeric_limits<double>::min());
  }
}

}  // namespace

class SampleResampling::Own final : public Seat {
 public:
  explicit Own(const SampleResampling& shared) : shared_(shared) {}

  estimate::Subject& next(sampling::Random& random) override {
    shared_.draw_(random, values_);
    engine::Table table = shared_.kept_;
    table.rows = std::ssize(values_) / shared_.drawn_;
    for (int j = 0; j < shared_.drawn_; ++j)
      table.columns.push_back({reinterpret_cast<const char*>(values_.data() + j * table.rows)});
    subject_ = shared_.model_.on(std::move(table), 1);
    subject_->resume(shared_.original_);
    return *subject_;
  }

 private:
  const SampleResampling& shared_;
  std::vector<double> values_;
  std::unique_ptr<multivariate::SampleSubject> subject_;
};

SampleResampling::SampleResampling(multivariate::Model model, multivariate::Result original, int columns,
                                   Draw draw)
    : model_(std::move(model)), original_(std::move(original)), drawn_(columns), draw_(std::move(draw)) {}

SampleResampling::SampleResampling(multivariate::Model model, multivariate::Result original,
                                   engine::Table table, Reweighting reweighting)
    : SampleResampling(std::move(model), std::move(original), 1,
                       std::bind_front(&Reweighting::draw, reweighting)) {
  if (table.rows != reweighting.rows()) throw std::invalid_argument("each row needs a frequency");
  kept_ = std::move(table);
  kept_.weights = static_cast<int>(kept_.columns.size());
}

std::unique_ptr<Resampling::Seat> SampleResampling::seat() const { return std::make_unique<Own>(*this); }

SampleResampling::Draw elliptical_rows(multivariate::Ellipse ellipse, std::int64_t rows,
                                       std::vector<std::int64_t> missing) {
  return [=](sampling::Random& random, std::vector<double>& values) {
    const Eigen::Index d = ellipse.centre.size();
    values.resize(rows * d);
    fill_normal(random, values);
    Eigen::Map<Matrix> y(values.data(), rows, d);
    y = y * ellipse.factor.transpose();
    if (ellipse.df < INFINITY) {
      Vector gamma(rows);
      fill_gamma(random, ellipse.df / 2, gamma);
      y.array().colwise() *= (ellipse.df / 2 / gamma.array()).sqrt().eval();
    }
    y.rowwise() += ellipse.centre.transpose();
    for (std::int64_t place : missing) values.at(place) = NAN;
  };
}

SampleResampling::Draw dirichlet_rows(Vector alpha, std::int64_t rows) {
  return [=](sampling::Random& random, std::vector<double>& values) {
    values.resize(rows * alpha.size());
    Eigen::Map<Matrix> y(values.data(), rows, alpha.size());
    for (int j = 0; j < alpha.size(); ++j) fill_gamma(random, alpha[j], y.col(j));
    y.array().colwise() /= y.rowwise().sum().array().eval();
  };
}

SampleResampling::Draw pooled_counts(const std::vector<double>& p, double trials) {
  return std::bind_front(&sampling::Multinomial::draw, sampling::Multinomial(p, trials));
}

}  // namespace wilks::inference
