// What saving needs to see of the core, and an estimate that is filled from what was saved.
#include "bindings/bindings.hpp"

#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "estimate/constraints.hpp"

namespace wilks::bindings {

using namespace estimate;

namespace {

// The nodes that the roots need, arguments first: id, operation, arguments, index, flag and value.
py::list nodes(const graph::Graph& graph, const std::vector<graph::Id>& roots) {
  if (std::ranges::any_of(roots, [&](graph::Id id) { return id < 0 || id >= graph.size(); }))
    throw py::index_error("no such node");
  py::list result;
  for (graph::Id id : reachable(graph, roots)) {
    const graph::Node& node = graph[id];
    const std::vector<graph::Id> args(node.args.begin(), node.args.begin() + node.arity());
    result.append(py::make_tuple(id, info(node.op).name, args, node.index, node.flag, node.value));
  }
  return result;
}

py::tuple describe(const Procedure& procedure) {
  const int method = static_cast<int>(procedure.method);
  if (!procedure.constraints) return py::make_tuple(method, graph::Graph(), py::list(), py::list());
  const Formulas& formulas = procedure.constraints->function.formulas();
  return py::make_tuple(method, formulas.graph, formulas.values, procedure.constraints->is_inequality);
}

struct StoredEstimate : Estimate {};

void set_culprits(StoredEstimate& estimate, const std::vector<std::pair<int, int>>& culprits) {
  estimate.culprits.clear();
  for (const auto& [parameter, direction] : culprits) estimate.culprits.push_back({parameter, direction});
}

}  // namespace

void bind_saving(py::module_ module) {
  py::dict operations;
  static constexpr const char* kKinds[] = {"leaf", "map", "jet", "reduction", "binder"};
  for (const graph::OpInfo& op : graph::kOps)
    operations[op.name] = py::make_tuple(kKinds[static_cast<int>(op.kind)], op.arity);
  module.attr("OPERATIONS") = operations;
  module.def("nodes", &nodes);
  module.def("describe", &describe);

  py::class_<StoredEstimate, Estimate>(module, "StoredEstimate")
      .def(py::init([](const Estimate& other) { return StoredEstimate{other}; }))
      .def(py::init([](int status, const std::vector<std::pair<int, int>>& culprits) {
        StoredEstimate estimate;
        estimate.status = Status(status);
        set_culprits(estimate, culprits);
        return estimate;
      }))
      .def("set_culprits", &set_culprits)
      .def_readwrite("remark", &Estimate::remark)
      .def_readwrite("value", &Estimate::value)
      .def_readwrite("unreached", &Estimate::unreached)
      .def_readwrite("loglik", &Estimate::loglik)
      .def_readwrite("observations", &Estimate::observations)
      .def_readwrite("iterations", &Estimate::iterations)
      .def_readwrite("start", &Estimate::start)
      .def_readwrite("parameters", &Estimate::parameters)
      .def_readwrite("held", &Estimate::held)
      .def_readwrite("limits", &Estimate::limits)
      .def_readwrite("estimates", &Estimate::estimates)
      .def_readwrite("errors", &Estimate::errors)
      .def_readwrite("correlation", &Estimate::correlation)
      .def_readwrite("multipliers", &Estimate::multipliers)
      .def_readwrite("active_constraints", &Estimate::active_constraints)
      .def_readwrite("history", &Estimate::history);
}

}  // namespace wilks::bindings
