// Runs a program's plans over a table. Rows are summed in fixed chunks, and the chunks in a fixed order,
// so the bits do not depend on the number of threads.
#pragma once

#include <functional>

#include "engine/frame.hpp"

namespace wilks::engine {

// Receives the row outputs of each block: from several threads at once, unless `in_order`.
struct RowSink {
  std::function<void(const Block&, const double* const* outputs)> consume;
  bool in_order = false;
};

class Evaluator {
 public:
  explicit Evaluator(const Program& program);

  // Runs the preamble. The table must outlive the runs that follow. 0 threads means all processors.
  void bind(const Table& table, std::span<const double> settings, int threads);

  void set_parameters(const double* parameters);

  // Writes the plan's scalar outputs.
  void run(int plan, double* outputs, const RowSink* sink = nullptr);

 private:
  struct Seat {
    Frame frame;
    Block block;
  };

  Seat& seat(int index);
  void run(const Plan& plan, const RowSink* sink);
  void run_pass(const Pass& pass, const RowSink* sink);
  void run_blocks(const Pass& pass, std::int64_t first, std::int64_t last, Seat& seat, double* totals,
                  const RowSink* sink) const;
  void select(const Selection& selection);

  const Program& program_;
  const Table* table_ = nullptr;
  int threads_ = 1;
  std::vector<double> scalars_, chunk_totals_;
  std::vector<std::unique_ptr<Seat>> seats_;
};

}  // namespace wilks::engine
