// New data for a row model.
#pragma once

#include "estimate/fitter.hpp"
#include "inference/replicates.hpp"
#include "sampling/sampler.hpp"

namespace wilks::inference {

// The rows that replicates are made from: none is skipped. The caller keeps the arrays and designs alive.
struct Stock {
  std::shared_ptr<estimate::Estimator> estimator;
  engine::Table table;  // its weights only say which column the model reads them from
  std::vector<double> settings;
  std::vector<const design::Design*> designs;
};

// Draws rows with replacement: those of the data, or the cells that a fitted distribution gives shares to.
// Its subjects are Fitters, as are those of Simulation.
class Redrawing final : public Resampling {
 public:
  // A replicate has `observations` in all, from the nearest whole number of draws.
  // With `clusters`, a place among the shares for each row, those are drawn, and the rows keep their weights.
  Redrawing(Stock stock, std::span<const double> shares, double observations,
            std::vector<std::int64_t> clusters);

  std::unique_ptr<Seat> seat() const override;

 private:
  class Own;
  Stock stock_;
  std::vector<std::int64_t> clusters_;
  double weight_;  // of a draw
  sampling::Multinomial multinomial_;
};

// What is seen of a response, where the model does not censor it by itself. At most one part is given.
struct Coarsening {
  std::vector<double> edges;  // of bins, from -inf to inf

  // For lifetimes: when rows leave the study, rising to inf, and the share that stays beyond each time.
  std::vector<double> exits, staying;
};

// Keeps the rows, each as one observation, and draws their responses anew.
class Simulation final : public Resampling {
 public:
  Simulation(Stock stock, std::shared_ptr<const sampling::Sampler> sampler, engine::Table arguments,
             std::vector<double> settings, Coarsening coarsening);

  std::unique_ptr<Seat> seat() const override;

 private:
  class Own;
  Stock stock_;
  std::shared_ptr<const sampling::Sampler> sampler_;
  engine::Table arguments_;
  std::vector<double> settings_;
  Coarsening coarsening_;
};

}  // namespace wilks::inference
