// A graph compiled to steps. A program is immutable once built, and any number of threads may run it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/graph.hpp"
#include "kernels/kernels.hpp"

namespace wilks::engine {

// Operand k >= 0 is an array: the table's columns, then the registers, of which the first hold the
// predictors. Operand ~k is scalar k.
using Operand = int;

// A step with several results: a jet, the integrals against one density, or a root.
class Call {
 public:
  // What one thread keeps between blocks.
  struct State {
    virtual ~State() = default;
  };
  virtual ~Call() = default;
  virtual void run(std::unique_ptr<State>& state, double* const* out, const double* const* args,
                   int n) const = 0;
};

struct CallSite {
  std::unique_ptr<Call> call;
  std::vector<Operand> args, outs;
};

struct Step {
  // Scalar arithmetic has kinds of its own, to save the call of a kernel.
  enum class Kind { add, subtract, multiply, divide, negative, map, call, fill, sum, min, max };
  Kind kind;
  const char* name;
  int out;  // an operand; for a call its site; for a reduction its place among the pass's totals
  Operand args[3];
  kernels::Map map = nullptr;
  kernels::Reduce reduce = nullptr;           // null for the count of rows
  kernels::Reduce reduce_weighted = nullptr;  // takes the weights as its first operand
};

// One trip over the rows.
struct Pass {
  struct Total {
    Step::Kind kind;
    int scalar;
  };
  std::vector<Step> steps;
  std::vector<Total> totals;
  std::vector<Operand> outputs;  // row by row
  bool reads_predictors = false;
};

// Quantiles of the one output of a pass.
struct Selection {
  struct Quantile {
    int probability, result;  // scalars
  };
  Pass pass;
  std::vector<Quantile> quantiles;
};

// Scalar steps, then the reductions that they make possible.
struct Stage {
  std::vector<Step> scalar_steps;
  Pass pass;
  std::vector<Selection> selections;
};

struct Plan {
  std::vector<Stage> stages;  // row outputs come from one of them
  std::vector<int> outputs;   // scalars

  // Whether running it reads the table.
  bool reads_rows() const;
};

struct Outputs {
  std::vector<graph::Id> scalars = {}, rows = {};
};

class Program {
 public:
  // One plan for each set of outputs. What `shared` needs and the parameters do not affect goes into the
  // preamble instead, which runs once for a table.
  Program(const graph::Graph& graph, int columns, std::span<const Outputs> plans,
          std::span<const graph::Id> shared = {});

  // A listing of a plan's steps.
  std::string disassemble(int plan) const;

  struct Input {
    int index, scalar;
  };
  int columns;
  int predictors = 0;
  int registers = 0;
  std::vector<double> scalars;  // with the constants filled in
  std::vector<Input> parameters, settings;
  std::vector<CallSite> calls;
  Plan preamble;
  std::vector<Plan> plans;

  // What it was made from, so that another process can make the same.
  struct Recipe {
    std::vector<graph::Term> terms;
    std::vector<Outputs> plans;
    std::vector<graph::Id> shared;
  } recipe;
};

}  // namespace wilks::engine
