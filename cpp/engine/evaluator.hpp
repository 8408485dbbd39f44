// Runs a program's plans over a table. Rows are summed in fixed chunks, and the chunks in a fixed order,
// so the bits do not depend on the number of threads.
#pragma once

#include <functional>

#include "engine/frame.hpp"

namespace wilks::engine {

struct Window;

// Sums that a sink keeps, and that a Remote knows how to take elsewhere.
struct Summable {
  virtual ~Summable() = default;
};

// Receives the row outputs of each block: from several threads at once, unless `in_order`.
struct RowSink {
  std::function<void(const Block&, const double* const* outputs)> consume;
  bool in_order = false;
  std::int64_t most_chunks = Chunks::kMost;  // fewer, for a sink that keeps large sums for each
  Summable* sums = nullptr;                  // if that is all it keeps
};

// Supplies the predictor leaves of each block, to several threads at once.
class PredictorSource {
 public:
  virtual ~PredictorSource() = default;
  virtual void predict(const Block& block, double* const* out) = 0;
};

// Totals of several stretches of rows as one. Sums are compensated, so that their error does not grow.
double combine(Step::Kind kind, const double* values, std::int64_t count, std::size_t stride);

class Evaluator {
 public:
  explicit Evaluator(const Program& program);

  // Runs the preamble. The table and the source must outlive the runs that follow. 0 threads means all
  // processors.
  void bind(const Table& table, std::span<const double> settings, int threads,
            PredictorSource* predictors = nullptr);

  void set_parameters(const double* parameters);

  // Writes the plan's scalar outputs.
  void run(int plan, double* outputs, const RowSink* sink = nullptr);

  // For single passes of an evaluator elsewhere, which has these scalars, over a part of its table.
  void adopt(std::span<const double> scalars, const Table& part, PredictorSource* predictors);
  void run_pass(const Pass& pass, const RowSink* sink);
  void fill(const Pass& pass, Window& window);
  std::span<const double> scalars() const { return scalars_; }

 private:
  struct Seat {
    Seat(const Program& program, double* scalars) : frame(program, scalars) {}
    Gap before;
    Frame frame;
    Block block;
    ApartVector<double> totals;
    Gap after;
  };

  Seat& seat(int index);
  void run(const Plan& plan, const RowSink* sink);
  void run_chunk(const Pass& pass, const Chunks& chunks, std::int64_t chunk, Seat& seat, double* totals,
                 const RowSink* sink) const;
  void select(const Selection& selection);

  const Program& program_;
  const Table* table_ = nullptr;
  PredictorSource* predictors_ = nullptr;
  int threads_ = 1;
  std::vector<double> scalars_, chunk_totals_;
  std::vector<std::unique_ptr<Seat>> seats_;
};

}  // namespace wilks::engine
