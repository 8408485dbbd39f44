// The two ends of a fit on partitioned rows. Python carries the messages between them.
#include <pybind11/stl.h>

#include "bindings/design.hpp"
#include "bindings/table.hpp"
#include "bindings/unlocked.hpp"
#include "partitioned/client.hpp"
#include "partitioned/partition.hpp"

namespace wilks::bindings {

using namespace partitioned;

namespace {

class PythonClient final : public Client {
 public:
  explicit PythonClient(py::object carry) : carry_(std::move(carry)) {}

 private:
  Answer ask(const Round& round) override {
    const py::gil_scoped_acquire locked;
    const py::bytes merged =
        carry_(py::bytes(round.question), py::bytes(round.recipe), round.reads_designs, round.recurs);
    return Answer::read(merged);
  }

  py::object carry_;
};

py::bytes answer_of(std::string_view question, const engine::Program* program, const py::tuple& columns,
                    int weights, bool omit_missing, const py::tuple& designs, std::int64_t first_row) {
  Partition partition{
      as_table(columns, program ? program->columns : columns.size(), weights, omit_missing), {}, first_row};
  for (const design::Design* design : as_designs(designs, partition.table))
    partition.designs.push_back(*design);
  std::string bytes;
  {
    const Unlocked unlocked;
    bytes = answer(question, program, std::move(partition));
  }
  return bytes;
}

std::vector<double> summarise(const graph::Graph& graph, const std::vector<graph::Id>& summaries,
                              const py::tuple& columns, const std::vector<double>& settings, int weights,
                              bool omit_missing) {
  const engine::Table table = as_table(columns, columns.size(), weights, omit_missing);
  const engine::Outputs plans[] = {{summaries}};
  const engine::Program program(graph, columns.size(), plans);
  std::vector<double> values(summaries.size());
  const Unlocked unlocked;
  engine::Evaluator evaluator(program);
  evaluator.bind(table, settings, 0);
  evaluator.run(0, values.data());
  return values;
}

}  // namespace

void bind_partitioned(py::module_ module) {
  py::class_<engine::Remote>(module, "Remote")
      .def(py::init([](py::object carry) -> std::unique_ptr<engine::Remote> {
        return std::make_unique<PythonClient>(std::move(carry));
      }));
  module.def("compile_recipe", &compile_recipe, py::call_guard<Unlocked>());
  module.def("answer", &answer_of);
  module.def("merge", [](std::string_view question, const std::vector<std::string_view>& answers) {
    if (answers.empty()) throw py::value_error("there are no answers to merge");
    return py::bytes(merge(question, answers));
  });
  module.def("summarise", &summarise);
  module.def("refuse_rows", &engine::refuse_rows);
}

}  // namespace wilks::bindings
