// Turns scheduled tasks into steps: chooses kernels, and assigns scalars and registers.
#include "engine/program.hpp"

#include <map>

#include "engine/binders.hpp"
#include "engine/schedule.hpp"
#include "engine/table.hpp"
#include "watch/watch.hpp"

namespace wilks::engine {

using graph::Graph;
using graph::Id;
using graph::Node;
using graph::Op;
using graph::OpKind;
using Kind = Step::Kind;

namespace {

// 64 MB of registers for each thread.
constexpr int kMaxRegisters = 32'000;

class JetCall final : public Call {
 public:
  JetCall(const Graph& graph, const Task& task)
      : jet_(kernels::find_jet(info(graph[task.results[0]].op).name)) {
    for (std::size_t k = 0; k < task.inputs.size(); ++k) scalars_ |= graph[task.inputs[k]].is_scalar() << k;
    for (Id id : task.results) {
      places_.push_back(graph[id].index);
      order_ = std::max(order_, graph[id].jet_order());
    }
  }

  void run(std::unique_ptr<State>&, double* const* out, const double* const* args, int n) const override {
    double* placed[kernels::kJetOutputs] = {};
    for (std::size_t k = 0; k < places_.size(); ++k) placed[places_[k]] = out[k];
    jet_(placed, args, scalars_, order_, n);
  }

 private:
  kernels::Jet jet_;
  std::vector<int> places_;
  unsigned scalars_ = 0;
  int order_ = 0;
};

// A kernel that computes two operations has both names.
std::string kernel_name(std::optional<Op> inner, Op op) {
  return inner ? std::string(info(*inner).name) + "_" + info(op).name : info(op).name;
}

Step map_step(std::optional<Op> inner, Op op, Operand out, const std::vector<Operand>& args) {
  static const std::map<Op, Kind> kInline = {{Op::add, Kind::add},
                                             {Op::subtract, Kind::subtract},
                                             {Op::multiply, Kind::multiply},
                                             {Op::divide, Kind::divide},
                                             {Op::negative, Kind::negative}};
  const kernels::MapKernel& kernel = kernels::find_map(kernel_name(inner, op));
  Step step{Kind::map, kernel.name, out, {args[0], args[0], args[0]}};
  unsigned scalars = 0;
  for (std::size_t k = 0; k < args.size(); ++k) {
    step.args[k] = args[k];
    scalars |= (args[k] < 0) << k;
  }
  step.map = kernel.by_scalars[scalars];
  if (out < 0 && kInline.contains(op)) step.kind = kInline.at(op);
  return step;
}

// The kernels of a sum, without weights and with them.
std::pair<const char*, const char*> sum_kernels(std::optional<Op> inner) {
  if (inner == Op::multiply) return {"dot", "dot3"};
  if (inner == Op::log) return {"log_sum", "log_dot"};
  if (inner == Op::log1p) return {"log1p_sum", "log1p_dot"};
  return {"sum", "dot"};
}

Step reduction_step(std::optional<Op> inner, Op op, int place, const std::vector<Operand>& args) {
  const Kind kind = op == Op::sum ? Kind::sum : op == Op::min ? Kind::min : Kind::max;
  Step step{kind, info(op).name, place, {args[0], args.back(), args[0]}};
  const bool is_count = args[0] < 0;
  if (op == Op::sum) {
    const auto [plain, weighted] = is_count ? std::pair("count", "sum") : sum_kernels(inner);
    step.name = plain, step.reduce_weighted = kernels::find_reduce(weighted);
  }
  if (!is_count) step.reduce = kernels::find_reduce(step.name);
  return step;
}

// Whether the last bit of an argument can change more than the last bits of the result.
bool jumps(const Node& node) {
  constexpr Op kJumps[] = {Op::sign,  Op::floor,     Op::less, Op::less_equal,
                           Op::equal, Op::not_equal, Op::min,  Op::max};  // extremes stand for comparisons
  return std::ranges::count(kJumps, node.op) > 0 || (node.kind() == OpKind::binder && node.flag);
}

class Compiler {
 public:
  Compiler(const Graph& graph, Program& program) : graph_(graph), program_(program) {}

  Plan compile(const Outputs& outputs) {
    std::vector<Id> wanted = outputs.scalars;
    wanted.insert(wanted.end(), outputs.rows.begin(), outputs.rows.end());
    const Schedule schedule(graph_, wanted, available_);
    // Row outputs share the last pass of reductions, unless they need its results.
    int with_rows = std::max(0, schedule.stages() - 2);
    for (Id id : outputs.rows) with_rows = std::max(with_rows, schedule.stage_of(id));
    Plan plan;
    for (int stage = 0; stage < schedule.stages(); ++stage) {
      plan.stages.push_back(
          compile_stage(schedule, stage, stage == with_rows ? outputs.rows : std::vector<Id>{}));
    }
    for (Id id : outputs.scalars) plan.outputs.push_back(scalar(id));
    return plan;
  }

  Plan compile_preamble(std::span<const Id> shared) {
    Outputs fixed;
    for (const Schedule all(graph_, {shared.begin(), shared.end()}, {}); const Task& task : all.tasks()) {
      if (node(task).varies == 0)
        fixed.scalars.insert(fixed.scalars.end(), task.results.begin(), task.results.end());
    }
    Plan plan = compile(fixed);
    available_.insert(fixed.scalars.begin(), fixed.scalars.end());
    return plan;
  }

 private:
  const Node& node(const Task& task) const { return graph_[task.results[0]]; }

  int new_scalar(double value) {
    program_.scalars.push_back(value);
    return static_cast<int>(program_.scalars.size()) - 1;
  }

  int scalar(Id id) {
    if (const auto found = scalars_.find(id); found != scalars_.end()) return found->second;
    const int place = scalars_[id] = new_scalar(graph_[id].value);
    if (graph_[id].op == Op::parameter) program_.parameters.push_back({graph_[id].index, place});
    if (graph_[id].op == Op::setting) program_.settings.push_back({graph_[id].index, place});
    return place;
  }

  Operand operand(Id id) {
    if (graph_[id].is_scalar()) return ~scalar(id);
    if (graph_[id].op == Op::predictor) {
      reads_predictors_ = true;
      return program_.columns + graph_[id].index;
    }
    return graph_[id].op == Op::column ? graph_[id].index : registers_.at(id);
  }

  std::vector<Operand> operands(const std::vector<Id>& ids) {
    std::vector<Operand> result;
    for (Id id : ids) result.push_back(operand(id));
    return result;
  }

  Operand new_register() {
    if (free_.empty()) {
      if (used_ == kMaxRegisters)
        throw std::length_error("the model is too large: a row needs over " + std::to_string(kMaxRegisters) +
                                " values at once");
      program_.registers = std::max(program_.registers, ++used_);
      return program_.columns + used_ - 1;
    }
    const Operand reused = free_.back();
    free_.pop_back();
    return reused;
  }

  Step step_for(const Task& task) {
    watch::tick();
    const Node& first = node(task);
    if (first.kind() == OpKind::map) {
      return map_step(task.inner, first.op, operand(task.results[0]), operands(task.inputs));
    }
    std::unique_ptr<Call> call = first.kind() == OpKind::jet ? std::make_unique<JetCall>(graph_, task)
                                                             : make_binder_call(graph_, task.results);
    program_.calls.push_back({std::move(call), operands(task.inputs), operands(task.results)});
    return {Kind::call, info(first.op).name, static_cast<int>(program_.calls.size()) - 1, {}};
  }

  // A sum can afford the last bit that multiplying by a reciprocal costs, unless a jump lies on the way to
  // it.
  std::unordered_set<const Task*> rough_quotients(const std::vector<const Task*>& tasks) const {
    std::unordered_set<const Task*> rough;
    std::unordered_set<Id> exact;
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
      const auto& [results, inputs, inner, stage] = **task;
      const Node& first = graph_[results[0]];
      if (jumps(first) || std::ranges::any_of(results, [&](Id id) { return exact.contains(id); })) {
        exact.insert(inputs.begin(), inputs.end());
      } else if (first.op == Op::divide && graph_[inputs.back()].is_scalar()) {
        rough.insert(*task);
      }
    }
    return rough;
  }

  Step scale_by_reciprocal(const Task& task, Stage& stage) {
    std::vector<Operand> args = operands(task.inputs);
    const Operand reciprocal = ~new_scalar(0);
    stage.scalar_steps.push_back(map_step({}, Op::divide, reciprocal, {~new_scalar(1), args.back()}));
    args.back() = reciprocal;
    return map_step(task.inner, Op::multiply, operand(task.results[0]), args);
  }

  Pass compile_pass(const Schedule& schedule, std::vector<Id> roots, const std::vector<Id>& outputs,
                    Stage& stage) {
    const std::unordered_set<Id> reductions(roots.begin(), roots.end());
    roots.insert(roots.end(), outputs.begin(), outputs.end());
    const std::vector<const Task*> tasks = schedule.order(roots, [&](const Task& task) {
      return node(task).on_rows() || reductions.contains(task.results[0]);
    });
    std::unordered_map<Id, int> uses;
    for (Id id : outputs) ++uses[id];
    for (const Task* task : tasks) {
      for (Id input : task->inputs) ++uses[input];
    }
    const std::unordered_set<const Task*> rough = rough_quotients(tasks);

    Pass pass;
    registers_.clear(), free_.clear(), used_ = program_.predictors, reads_predictors_ = false;
    for (const Task* task : tasks) {
      const Node& first = node(*task);
      if (first.kind() == OpKind::reduction) {
        pass.steps.push_back(reduction_step(task->inner, first.op, static_cast<int>(pass.totals.size()),
                                            operands(task->inputs)));
        pass.totals.push_back({pass.steps.back().kind, scalar(task->results[0])});
      } else {
        for (Id id : task->results) registers_[id] = new_register();
        const bool is_rough = !reductions.empty() && rough.contains(task);
        pass.steps.push_back(is_rough ? scale_by_reciprocal(*task, stage) : step_for(*task));
      }
      for (Id input : task->inputs) {
        if (--uses[input] == 0 && registers_.contains(input)) free_.push_back(registers_.at(input));
      }
    }
    for (Id id : outputs) {
      pass.outputs.push_back(graph_[id].is_scalar() ? new_register() : operand(id));
      if (graph_[id].is_scalar())
        pass.steps.push_back({Kind::fill, "fill", pass.outputs.back(), {operand(id)}});
    }
    pass.reads_predictors = reads_predictors_;
    return pass;
  }

  Stage compile_stage(const Schedule& schedule, int number, const std::vector<Id>& row_outputs) {
    const auto is_scalar_step = [&](const Task& task) {
      return task.stage == number && node(task).is_scalar() && node(task).kind() != OpKind::reduction;
    };
    std::vector<Id> scalars, reductions;
    std::map<Id, std::vector<Selection::Quantile>> quantiles;
    for (const Task& task : schedule.tasks()) {
      const Id id = task.results[0];
      if (is_scalar_step(task)) scalars.push_back(id);
      if (node(task).kind() != OpKind::reduction || task.stage != number + 1) continue;
      if (node(task).op != Op::quantile) {
        reductions.push_back(id);
      } else {
        quantiles[task.inputs[0]].push_back({scalar(task.inputs[1]), scalar(id)});
      }
    }
    Stage stage;
    for (const Task* task : schedule.order(scalars, is_scalar_step))
      stage.scalar_steps.push_back(step_for(*task));
    stage.pass = compile_pass(schedule, reductions, row_outputs, stage);
    for (const auto& [values, wanted] : quantiles) {
      stage.selections.push_back({compile_pass(schedule, {}, {values}, stage), wanted});
    }
    return stage;
  }

  const Graph& graph_;
  Program& program_;
  std::unordered_set<Id> available_;
  std::unordered_map<Id, int> scalars_;
  std::unordered_map<Id, Operand> registers_;
  std::vector<Operand> free_;
  int used_ = 0;
  bool reads_predictors_ = false;
};

}  // namespace

bool Plan::reads_rows() const {
  return std::ranges::any_of(stages, [](const Stage& stage) {
    return !stage.pass.totals.empty() || !stage.pass.outputs.empty() || !stage.selections.empty();
  });
}

Program::Program(const Graph& graph, int column_count, std::span<const Outputs> wanted,
                 std::span<const Id> shared)
    : columns(column_count), recipe{{}, {wanted.begin(), wanted.end()}, {shared.begin(), shared.end()}} {
  recipe.terms.reserve(graph.size());
  for (Id id = 0; id < graph.size(); ++id) {
    recipe.terms.push_back(graph[id]);
    if (graph[id].op == Op::predictor) registers = predictors = std::max(predictors, graph[id].index + 1);
  }
  Compiler compiler(graph, *this);
  preamble = compiler.compile_preamble(shared);
  for (const Outputs& outputs : wanted) plans.push_back(compiler.compile(outputs));
}

std::string Program::disassemble(int plan) const {
  const auto show = [&](Operand operand) {
    if (operand < 0) return " s" + std::to_string(~operand);
    return operand < columns ? " c" + std::to_string(operand) : " r" + std::to_string(operand - columns);
  };
  std::string text;
  for (const Stage& stage : plans.at(plan).stages) {
    text += std::to_string(stage.scalar_steps.size()) + " scalar steps\n";
    for (const Step& step : stage.pass.steps) {
      const bool is_call = step.kind == Kind::call;
      text += std::string("  ") + step.name;
      for (Operand arg : is_call ? std::span(calls[step.out].args) : std::span(step.args)) text += show(arg);
      text += step.kind == Kind::map || is_call ? " ->" : "";
      if (step.kind == Kind::map) text += show(step.out);
      for (Operand out : is_call ? calls[step.out].outs : std::vector<Operand>{}) text += show(out);
      text += "\n";
    }
  }
  return text;
}

}  // namespace wilks::engine
