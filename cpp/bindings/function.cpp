// One expression evaluated row by row: the methods of distributions.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/table.hpp"
#include "bindings/unlocked.hpp"
#include "engine/evaluator.hpp"

namespace wilks::bindings {
namespace {

// The graph is a copy, since another thread may add to the original.
engine::Program compile(graph::Graph graph, graph::Id output, int columns) {
  const Unlocked unlocked;
  const engine::Outputs plans[] = {{.rows = {output}}};
  return {graph, columns, plans};
}

py::array_t<double> evaluate(const engine::Program& program, const py::sequence& columns,
                             const std::vector<double>& settings) {
  const engine::Table table = as_table(columns, program.columns, -1, false);
  py::array_t<double> result(table.rows);
  double* const out = result.mutable_data();
  {
    const Unlocked unlocked;
    const engine::RowSink sink{[&](const engine::Block& block, const double* const* outputs) {
      std::copy_n(outputs[0], block.rows(), out + block.first_row());
    }};
    engine::Evaluator evaluator(program);
    evaluator.bind(table, settings, 0);
    evaluator.run(0, nullptr, &sink);
  }
  return result;
}

}  // namespace

void bind_function(py::module_& module) {
  py::class_<engine::Program>(module, "Function").def(py::init(&compile)).def("__call__", &evaluate);
}

}  // namespace wilks::bindings
