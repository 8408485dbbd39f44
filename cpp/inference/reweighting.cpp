#include "inference/reweighting.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "estimate/maximize.hpp"

namespace wilks::inference {
namespace {

using optimize::Vector;

double total_of(const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); }

sampling::Multinomial multinomial_of(const std::vector<double>& frequencies,
                                     const std::vector<std::int64_t>& clusters) {
  if (clusters.empty()) return {frequencies, std::round(total_of(frequencies))};
  if (clusters.size() != frequencies.size() || std::ranges::min(clusters) < 0)
    throw std::invalid_argument("each row needs a cluster");
  const std::vector<double> shares(std::ranges::max(clusters) + 1, 1);
  return {shares, static_cast<double>(shares.size())};
}

// The user's gradient is that of the plain sum, so it is of no use here.
class WeightedBox final : public likelihood::BlackBox {
 public:
  explicit WeightedBox(BlackBox& box) : BlackBox(box), box_(box) {}

  double value(const Vector& parameters) override {
    terms(parameters, terms_);
    return static_cast<double>(std::accumulate(terms_.begin(), terms_.end(), 0.0L));
  }
  void terms(const Vector& parameters, Vector& out) override {
    box_.terms(parameters, out);
    const Eigen::Map<const Eigen::ArrayXd> counts(weights.data(), out.size());
    out = (counts > 0).select(counts * out.array(), 0);
  }
  Eigen::Index term_count() const override { return box_.term_count(); }
  bool has_gradient() const override { return false; }
  void gradient(const Vector&, Vector&) override { throw std::logic_error("there is no gradient"); }
  std::string label(int parameter) const override { return box_.label(parameter); }

  std::vector<double> weights;

 private:
  BlackBox& box_;
  Vector terms_;
};

}  // namespace

Reweighting::Reweighting(std::vector<double> frequencies, std::vector<std::int64_t> clusters)
    : frequencies_(std::move(frequencies)),
      clusters_(std::move(clusters)),
      multinomial_(multinomial_of(frequencies_, clusters_)) {
  weight_ = total_of(frequencies_) / std::round(total_of(frequencies_));
}

void Reweighting::draw(sampling::Random& random, std::vector<double>& weights) const {
  multinomial_.draw(random, weights);
  if (clusters_.empty()) {
    for (double& weight : weights) weight *= weight_;
    return;
  }
  const std::vector<double> counts = std::exchange(weights, frequencies_);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= counts[clusters_[i]];
}

class BlackBoxRedrawing::Own final : public Seat {
 public:
  explicit Own(const BlackBoxRedrawing& shared) : reweighting_(shared.reweighting_), box_(shared.box_) {}

  estimate::Subject& next(sampling::Random& random) override {
    reweighting_.draw(random, box_.weights);
    return subject_.emplace(box_);
  }

 private:
  const Reweighting& reweighting_;
  WeightedBox box_;
  std::optional<estimate::BlackBoxSubject> subject_;
};

BlackBoxRedrawing::BlackBoxRedrawing(likelihood::BlackBox& box, Reweighting reweighting)
    : box_(box), reweighting_(std::move(reweighting)) {
  if (box.term_count() != reweighting_.rows()) throw std::invalid_argument("each term needs a frequency");
}

std::unique_ptr<Resampling::Seat> BlackBoxRedrawing::seat() const { return std::make_unique<Own>(*this); }

}  // namespace wilks::inference
