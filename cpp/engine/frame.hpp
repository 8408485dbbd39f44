// One thread's registers, and the loops that run steps on them.
#pragma once

#include "engine/program.hpp"
#include "engine/table.hpp"

namespace wilks::engine {

class Frame {
 public:
  // The frames of a pass share the scalars, which only scalar steps write.
  Frame(const Program& program, double* scalars);

  void set_column(std::size_t k, const double* values) { arrays_[k] = const_cast<double*>(values); }

  double* const* predictors() const { return arrays_.data() + program_.columns; }

  void run_scalars(const std::vector<Step>& steps);

  // Runs a pass on n rows of the columns that are set, folds its reductions into `totals`, and returns its
  // row outputs.
  const double* const* run_rows(const Pass& pass, int n, const double* weights = nullptr,
                                double* totals = nullptr);

 private:
  double* at(Operand operand) const { return operand < 0 ? scalars_ + ~operand : arrays_[operand]; }
  void call(int site, int n);

  const Program& program_;
  double* scalars_;
  Registers registers_;
  ApartVector<double*> arrays_, call_outs_;
  ApartVector<const double*> call_args_, outputs_;
  std::vector<std::unique_ptr<Call::State>> states_;
};

}  // namespace wilks::engine
