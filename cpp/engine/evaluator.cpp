#include "engine/evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/quantile.hpp"
#include "engine/remote.hpp"
#include "engine/threads.hpp"

namespace wilks::engine {
namespace {

using Kind = Step::Kind;

double neutral(Kind kind) { return kind == Kind::sum ? 0 : kind == Kind::min ? INFINITY : -INFINITY; }

// Whether it is over before another thread could have joined in.
bool is_brief(const Pass& pass, const Table& table) {
  constexpr std::int64_t kMostSteps = 256;  // on a block each: some ten microseconds
  return !pass.reads_predictors && std::ssize(pass.steps) * table.blocks() <= kMostSteps &&
         std::ranges::count(pass.steps, Kind::call, &Step::kind) == 0;
}

}  // namespace

double combine(Kind kind, const double* values, std::int64_t count, std::size_t stride) {
  double total = values[0], lost = 0;
  for (std::int64_t k = 1; k < count; ++k) {
    const double value = values[k * stride];
    if (kind != Kind::sum) {
      total = kind == Kind::min ? std::min(total, value) : std::max(total, value);
      continue;
    }
    const double sum = total + value, part = sum - total;
    lost += (total - (sum - part)) + (value - part);
    total = sum;
  }
  return std::isfinite(lost) ? total + lost : total;
}

Evaluator::Evaluator(const Program& program) : program_(program), scalars_(program.scalars), seats_(1) {}

Evaluator::Seat& Evaluator::seat(int index) {
  if (!seats_[index]) {
    seats_[index] = std::make_unique<Seat>(program_, scalars_.data());
    seats_[index]->block.seat = index;
  }
  return *seats_[index];
}

void Evaluator::bind(const Table& table, std::span<const double> settings, int threads,
                     PredictorSource* predictors) {
  table_ = &table;
  predictors_ = predictors;
  threads_ = Chunks(table).threads(threads);
  if (std::ssize(seats_) < threads_) seats_.resize(threads_);
  for (const std::unique_ptr<Seat>& used : seats_) {
    if (used) used->block.forget();
  }
  for (const Program::Input& input : program_.settings) scalars_[input.scalar] = settings[input.index];
  run(program_.preamble, nullptr);
}

void Evaluator::adopt(std::span<const double> scalars, const Table& part, PredictorSource* predictors) {
  table_ = &part;
  predictors_ = predictors;
  std::ranges::copy(scalars, scalars_.begin());
}

void Evaluator::set_parameters(const double* parameters) {
  for (const Program::Input& input : program_.parameters) scalars_[input.scalar] = parameters[input.index];
}

void Evaluator::run(int index, double* outputs, const RowSink* sink) {
  const Plan& plan = program_.plans[index];
  run(plan, sink);
  for (int scalar : plan.outputs) *outputs++ = scalars_[scalar];
}

void Evaluator::run(const Plan& plan, const RowSink* sink) {
  for (const Stage& stage : plan.stages) {
    seat(0).frame.run_scalars(stage.scalar_steps);
    const bool has_outputs = !stage.pass.outputs.empty();
    if (has_outputs || !stage.pass.totals.empty()) run_pass(stage.pass, has_outputs ? sink : nullptr);
    for (const Selection& selection : stage.selections) select(selection);
  }
}

void Evaluator::run_chunk(const Pass& pass, const Chunks& chunks, std::int64_t chunk, Seat& at,
                          double* totals, const RowSink* sink) const {
  at.totals.resize(pass.totals.size());
  for (std::size_t k = 0; k < pass.totals.size(); ++k) at.totals[k] = neutral(pass.totals[k].kind);
  at.block.chunk = chunk;
  const std::int64_t last = chunks.first_block(chunk + 1);
  for (std::int64_t index = chunks.first_block(chunk); index < last; ++index) {
    at.block.load(*table_, index);
    if (at.block.rows() == 0) continue;
    for (int k = 0; k < program_.columns; ++k) at.frame.set_column(k, at.block.columns()[k]);
    if (pass.reads_predictors) predictors_->predict(at.block, at.frame.predictors());
    const double* const* outputs =
        at.frame.run_rows(pass, at.block.rows(), at.block.weights(), at.totals.data());
    if (sink) sink->consume(at.block, outputs);
  }
  std::ranges::copy(at.totals, totals);
}

void Evaluator::run_pass(const Pass& pass, const RowSink* sink) {
  if (pass.reads_predictors && !predictors_) throw std::invalid_argument("the model needs its designs");
  if (table_->remote) {
    if (sink && !sink->sums) refuse_rows();
    return table_->remote->add_up({program_, pass, scalars_, predictors_}, sink ? sink->sums : nullptr);
  }
  const Chunks chunks(*table_, sink ? sink->most_chunks : Chunks::kMost);
  const std::int64_t count = chunks.count();
  const std::size_t stride = pass.totals.size();
  chunk_totals_.resize(std::max(chunk_totals_.size(), count * stride));
  if (count == 1) {
    run_chunk(pass, chunks, 0, seat(0), chunk_totals_.data(), sink);
  } else {
    const bool is_alone = sink ? sink->in_order : is_brief(pass, *table_);
    parallel_for(count, is_alone ? 1 : threads_, [&](std::int64_t chunk, int index) {
      run_chunk(pass, chunks, chunk, seat(index), chunk_totals_.data() + chunk * stride, sink);
    });
  }
  for (std::size_t k = 0; k < pass.totals.size(); ++k) {
    scalars_[pass.totals[k].scalar] = combine(pass.totals[k].kind, &chunk_totals_[k], count, stride);
  }
}

void Evaluator::fill(const Pass& pass, Window& window) {
  if (table_->remote) return table_->remote->fill({program_, pass, scalars_, predictors_}, window);
  const auto consume = [&](const Block& block, const double* const* values) {
    window.add(values[0], block.weights(), block.rows());
  };
  const RowSink sink{consume, true};
  run_pass(pass, &sink);
}

void Evaluator::select(const Selection& selection) {
  Quantiles quantiles([&](Window& window) { fill(selection.pass, window); });
  for (const auto& [probability, result] : selection.quantiles)
    scalars_[result] = quantiles(scalars_[probability]);
}

}  // namespace wilks::engine
