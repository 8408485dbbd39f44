#include "inference/row_resampling.hpp"

namespace wilks::inference {
namespace {

engine::Column column_of(const std::vector<double>& values) {
  return {reinterpret_cast<const char*>(values.data())};
}

}  // namespace

// A replicate holds each row that was drawn once, with its count as the weight.
class Redrawing::Own final : public Seat {
 public:
  explicit Own(const Redrawing& shared) : shared_(shared), fitter_(*shared.stock_.estimator) {
    const engine::Table& stock = shared.stock_.table;
    const int width = static_cast<int>(stock.columns.size());
    table_.weights = stock.weights < 0 ? width : stock.weights;
    values_.assign(width + (stock.weights < 0), std::vector<double>(stock.rows));
    for (const std::vector<double>& values : values_) table_.columns.push_back(column_of(values));
    origins_.resize(stock.rows);
    table_.origins = origins_.data();
  }

  estimate::Subject& next(sampling::Random& random) override {
    const engine::Table& stock = shared_.stock_.table;
    shared_.multinomial_.draw(random, counts_);
    table_.rows = 0;
    for (std::int64_t first = 0; first < stock.rows; first += engine::kBlockRows) {
      const int n = static_cast<int>(std::min<std::int64_t>(engine::kBlockRows, stock.rows - first));
      int places[engine::kBlockRows], kept = 0;
      double read[engine::kRegisterStride], weights[engine::kRegisterStride];
      weigh(first, n, weights);
      for (int i = 0; i < n; ++i) places[kept] = i, kept += weights[i] > 0;
      for (int k = 0; k < std::ssize(values_); ++k) {
        if (k != table_.weights) stock.columns[k].read(first, n, read);
        const double* from = k == table_.weights ? weights : read;
        for (int i = 0; i < kept; ++i) values_[k][table_.rows + i] = from[places[i]];
      }
      for (int i = 0; i < kept; ++i)
        origins_[table_.rows++] = stock.origins ? stock.origins[first + places[i]] : first + places[i];
    }
    fitter_.bind({&table_, shared_.stock_.settings, 1, shared_.stock_.designs});
    return fitter_;
  }

 private:
  void weigh(std::int64_t first, int n, double* out) const {
    const engine::Table& stock = shared_.stock_.table;
    const std::vector<std::int64_t>& clusters = shared_.clusters_;
    if (clusters.empty()) {
      for (int i = 0; i < n; ++i) out[i] = shared_.weight_ * counts_[first + i];
      return;
    }
    stock.weights < 0 ? void(std::fill_n(out, n, 1.0)) : stock.columns[stock.weights].read(first, n, out);
    for (int i = 0; i < n; ++i) out[i] *= counts_[clusters[first + i]];
  }

  const Redrawing& shared_;
  estimate::Fitter fitter_;
  engine::Table table_;
  std::vector<double> counts_;
  std::vector<std::vector<double>> values_;
  std::vector<std::int64_t> origins_;
};

Redrawing::Redrawing(Stock stock, std::span<const double> shares, double observations,
                     std::vector<std::int64_t> clusters)
    : stock_(std::move(stock)),
      clusters_(std::move(clusters)),
      weight_(observations / std::round(observations)),
      multinomial_(shares, std::round(observations)) {
  const auto is_stray = [&](std::int64_t place) { return place < 0 || place >= std::ssize(shares); };
  if ((clusters_.empty() ? std::ssize(shares) : std::ssize(clusters_)) != stock_.table.rows ||
      std::ranges::any_of(clusters_, is_stray))
    throw std::invalid_argument("each row needs a share");
}

std::unique_ptr<Resampling::Seat> Redrawing::seat() const { return std::make_unique<Own>(*this); }

class Simulation::Own final : public Seat {
 public:
  explicit Own(const Simulation& shared)
      : shared_(shared),
        fitter_(*shared.stock_.estimator),
        sampler_(*shared.sampler_, shared.arguments_, shared.settings_),
        table_(shared.stock_.table),
        first_(table_.rows) {
    table_.weights = -1;
    table_.columns[0] = column_of(first_);
    if (shared.coarsening_.edges.empty() && shared.coarsening_.exits.empty()) return;
    second_.resize(table_.rows);
    table_.columns.at(1) = column_of(second_);
  }

  estimate::Subject& next(sampling::Random& random) override {
    sampler_.draw(random, 0, table_.blocks(), first_.data());
    if (!shared_.coarsening_.edges.empty()) put_in_bins();
    if (!shared_.coarsening_.exits.empty()) censor(random);
    fitter_.bind({&table_, shared_.stock_.settings, 1, shared_.stock_.designs});
    return fitter_;
  }

 private:
  void put_in_bins() {
    const std::vector<double>& edges = shared_.coarsening_.edges;
    for (std::int64_t i = 0; i < table_.rows; ++i) {
      const auto upper = std::lower_bound(edges.begin() + 1, edges.end() - 1, first_[i]);
      first_[i] = upper[-1], second_[i] = upper[0];
    }
  }

  // A censored row leaves when it did. Any other leaves as those did that stayed as long as it was seen.
  void censor(sampling::Random& random) {
    const auto& [edges, exits, staying] = shared_.coarsening_;
    for (std::int64_t i = 0; i < table_.rows; ++i) {
      double exit, observed;
      shared_.stock_.table.columns[0].read(i, 1, &exit);
      shared_.stock_.table.columns[1].read(i, 1, &observed);
      if (observed != 0) {
        const auto earliest = std::ranges::lower_bound(exits, exit) - exits.begin();
        const double share = random.uniform() * (earliest > 0 ? staying[earliest - 1] : 1);
        exit = exits[std::lower_bound(staying.begin() + earliest, staying.end() - 1, share, std::greater()) -
                     staying.begin()];
      }
      second_[i] = first_[i] <= exit;
      first_[i] = std::min(first_[i], exit);
    }
  }

  const Simulation& shared_;
  estimate::Fitter fitter_;
  sampling::Sampler::Seat sampler_;
  engine::Table table_;
  std::vector<double> first_, second_;  // the parts of the response
};

Simulation::Simulation(Stock stock, std::shared_ptr<const sampling::Sampler> sampler, engine::Table arguments,
                       std::vector<double> settings, Coarsening coarsening)
    : stock_(std::move(stock)),
      sampler_(std::move(sampler)),
      arguments_(std::move(arguments)),
      settings_(std::move(settings)),
      coarsening_(std::move(coarsening)) {
  if (arguments_.rows != stock_.table.rows) throw std::invalid_argument("each row needs its parameters");
}

std::unique_ptr<Resampling::Seat> Simulation::seat() const { return std::make_unique<Own>(*this); }

}  // namespace wilks::inference
