#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "graph/derivative.hpp"
#include "graph/summaries.hpp"

namespace wilks::bindings {

using graph::Expr;
using graph::Graph;
using graph::Id;

namespace {

Expr checked(Graph& graph, Id id) {
  if (id < 0 || id >= graph.size()) throw py::index_error("no such node");
  return {&graph, id};
}

Id make(Graph& graph, std::size_t op, const py::tuple& args, int index, bool flag) {
  if (op >= std::size(graph::kOps) || std::ssize(args) != graph::kOps[op].arity) {
    throw py::value_error("no such operation on so many arguments");
  }
  graph::Term term{.op = graph::Op(op), .index = index, .flag = flag};
  for (int k = 0; k < term.arity(); ++k) term.args[k] = checked(graph, args[k].cast<Id>()).id;
  return graph::make(graph, term);
}

}  // namespace

void bind_graph(py::module_& module) {
  py::dict ops;
  for (std::size_t op = 0; op < std::size(graph::kOps); ++op) ops[graph::kOps[op].name] = op;
  module.attr("OPS") = ops;

  py::class_<Graph>(module, "Graph")
      .def(py::init())
      .def("constant", [](Graph& graph, double value) { return constant(graph, value).id; })
      .def("make", &make)
      .def("mean", [](Graph& graph, Id x) { return mean(checked(graph, x)).id; })
      .def("standard_deviation", [](Graph& graph, Id x) { return standard_deviation(checked(graph, x)).id; })
      .def("derivative",
           [](Graph& graph, Id f, Id leaf) {
             return graph::Derivative(checked(graph, leaf), constant(graph, 1))(checked(graph, f)).id;
           })
      .def("substitute",
           [](Graph& graph, Id body, int level, Id value) {
             return substitute(checked(graph, body), level, checked(graph, value)).id;
           })
      .def("number",
           [](Graph& graph, Id id) {
             const graph::Node node = checked(graph, id).node();
             return node.op == graph::Op::constant ? std::optional(node.value) : std::nullopt;
           })
      .def("on_rows", [](Graph& graph, Id id) { return checked(graph, id).node().on_rows(); })
      .def("on_parameters", [](Graph& graph, Id id) { return checked(graph, id).node().on_parameters(); })
      .def("fingerprint", [](const Graph& graph) { return py::bytes(graph.fingerprint()); });
}

}  // namespace wilks::bindings
