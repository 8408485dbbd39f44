// A formula of random values, compiled. It serves both `rvs` and the parametric bootstrap.
#pragma once

#include "engine/frame.hpp"
#include "sampling/variates.hpp"

namespace wilks::sampling {

class Sampler {
 public:
  // A variate's name and arguments. Its values are the column after those of the table and the earlier draws.
  // The name "setting" draws nothing: it looks up the setting whose index is its argument.
  using Draw = std::pair<std::string, std::vector<graph::Id>>;

  Sampler(const graph::Graph& graph, int columns, const std::vector<Draw>& draws, graph::Id output);

  int columns() const { return columns_; }

  // A value for each row, the same on any number of threads.
  void draw(const engine::Table& table, std::span<const double> settings, std::uint64_t seed, int threads,
            double* out) const;

  // What one thread needs to draw for one table, again and again.
  class Seat {
   public:
    Seat(const Sampler& sampler, const engine::Table& table, std::span<const double> settings);
    Seat(const Seat&) = delete;

    // Writes the rows of blocks [first, last) at their places in `out`.
    void draw(Random& random, std::int64_t first, std::int64_t last, double* out);

   private:
    const Sampler& sampler_;
    const engine::Table& table_;
    std::span<const double> settings_;
    std::vector<double> scalars_;
    engine::Frame frame_;
    engine::Block block_;
    engine::Registers drawn_;
  };

 private:
  int columns_;
  std::vector<const Variate*> variates_;  // null for a look-up
  engine::Program program_;               // a plan for the arguments of each variate, and one for the result
};

}  // namespace wilks::sampling
