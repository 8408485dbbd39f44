#include "sampling/sampler.hpp"

#include <cmath>

#include "engine/threads.hpp"

namespace wilks::sampling {
namespace {

std::vector<engine::Outputs> plans_of(const std::vector<Sampler::Draw>& draws, graph::Id output) {
  std::vector<engine::Outputs> plans;
  for (const auto& [name, args] : draws) plans.push_back({.rows = args});
  plans.push_back({.rows = {output}});
  return plans;
}

void look_up(std::span<const double> values, double* out, const double* places, int n) {
  for (int i = 0; i < n; ++i)
    out[i] = places[i] >= 0 && places[i] < std::ssize(values) ? values[std::size_t(places[i])] : NAN;
}

}  // namespace

Sampler::Sampler(const graph::Graph& graph, int columns, const std::vector<Draw>& draws, graph::Id output)
    : columns_(columns), program_(graph, columns + static_cast<int>(draws.size()), plans_of(draws, output)) {
  for (const auto& [name, args] : draws) {
    const Variate* variate = variates_.emplace_back(name == "setting" ? nullptr : &find_variate(name));
    if ((variate ? variate->arity : 1) != std::ssize(args))
      throw std::invalid_argument("wrong number of arguments");
  }
}

Sampler::Seat::Seat(const Sampler& sampler, const engine::Table& table, std::span<const double> settings)
    : sampler_(sampler),
      table_(table),
      settings_(settings),
      scalars_(sampler.program_.scalars),
      frame_(sampler.program_, scalars_.data()),
      drawn_(sampler.variates_.size()) {
  for (const engine::Program::Input& input : sampler.program_.settings)
    scalars_[input.scalar] = settings[input.index];
  // Without sums over rows, a plan has one stage.
  for (const engine::Plan& plan : sampler.program_.plans) frame_.run_scalars(plan.stages[0].scalar_steps);
  for (std::size_t k = 0; k < sampler.variates_.size(); ++k)
    frame_.set_column(sampler.columns_ + k, drawn_[k]);
}

void Sampler::Seat::draw(Random& random, std::int64_t first, std::int64_t last, double* out) {
  const std::size_t count = sampler_.variates_.size();
  for (std::int64_t index = first; index < last; ++index) {
    block_.load(table_, index);
    const int n = block_.rows();
    const auto run = [&](std::size_t k) {
      return frame_.run_rows(sampler_.program_.plans[k].stages[0].pass, n);
    };
    for (int k = 0; k < sampler_.columns_; ++k) frame_.set_column(k, block_.columns()[k]);
    for (std::size_t k = 0; k < count; ++k) {
      const Variate* variate = sampler_.variates_[k];
      variate ? variate->fill(random, drawn_[k], run(k), n) : look_up(settings_, drawn_[k], run(k)[0], n);
      engine::pad(drawn_[k], n);
    }
    std::copy_n(run(count)[0], n, out + block_.first_row());
  }
}

void Sampler::draw(const engine::Table& table, std::span<const double> settings, std::uint64_t seed,
                   int threads, double* out) const {
  const engine::Chunks chunks(table);
  std::vector<std::unique_ptr<Seat>> seats(chunks.threads(threads));
  engine::parallel_for(chunks.count(), static_cast<int>(seats.size()), [&](std::int64_t chunk, int seat) {
    if (!seats[seat]) seats[seat] = std::make_unique<Seat>(*this, table, settings);
    Random random(seed, chunk);
    seats[seat]->draw(random, chunks.first_block(chunk), chunks.first_block(chunk + 1), out);
  });
}

}  // namespace wilks::sampling
