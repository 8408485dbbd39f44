#include "estimate/constraints.hpp"

#include <pybind11/stl.h>

#include "bindings/unlocked.hpp"

namespace wilks::bindings {

using estimate::Constraints;

namespace {

Constraints compile(const graph::Graph& graph, const std::vector<graph::Id>& values, int estimates,
                    std::vector<bool> is_inequality, std::vector<std::string> labels) {
  if (is_inequality.size() != values.size() || labels.size() != values.size()) {
    throw py::value_error("each value needs a kind and a label");
  }
  if (std::ranges::any_of(values, [&](graph::Id id) { return id < 0 || id >= graph.size(); })) {
    throw py::index_error("no such node");
  }
  const Unlocked unlocked;
  return {{graph, values, estimates}, std::move(is_inequality), std::move(labels)};
}

}  // namespace

void bind_constraints(py::module_& module) {
  py::class_<Constraints, std::shared_ptr<Constraints>>(module, "Constraints")
      .def(py::init(&compile))
      .def("varies", [](const Constraints& constraints, int j) { return constraints.function.varies(j); });
}

}  // namespace wilks::bindings
