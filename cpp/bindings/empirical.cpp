#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/table.hpp"
#include "bindings/unlocked.hpp"
#include "empirical/likelihood.hpp"
#include "empirical/turnbull.hpp"

namespace wilks::bindings {
namespace {

using empirical::Likelihood;
using empirical::Vector;

Likelihood make(const graph::Graph& graph, const std::vector<graph::Id>& values, int size,
                const py::tuple& columns, int weights, int threads) {
  const int count = static_cast<int>(columns.size());
  return {empirical::Equations::compile(graph, values, size, count), as_table(columns, count, weights, false),
          threads};
}

const char* maximise(Likelihood& likelihood, const Vector& start, bool one_by_one) {
  constexpr const char* kVerdicts[] = {"converged", "undefined", "redundant", "unidentified", "failed"};
  return kVerdicts[static_cast<int>(likelihood.maximise(start, one_by_one))];
}

double profile(const Likelihood& likelihood, const std::vector<int>& held, const Vector& values) {
  return likelihood.profile(held, values, nullptr);
}

std::optional<Vector> weights(const Likelihood& likelihood, const std::vector<int>& held,
                              const Vector& values) {
  Vector out(likelihood.rows());
  if (likelihood.profile(held, values, out.data()) == -INFINITY) return std::nullopt;
  return out;
}

}  // namespace

void bind_empirical(py::module_ module) {
  const py::call_guard<Unlocked> unlocked;
  module.def("turnbull", &empirical::turnbull, unlocked);
  py::class_<Likelihood>(module, "Likelihood")
      .def(py::init(&make), py::keep_alive<1, 5>())
      .def("maximise", &maximise, unlocked)
      .def_property_readonly("culprits", &Likelihood::culprits)
      .def_property_readonly("estimates", &Likelihood::estimates)
      .def_property_readonly("errors", &Likelihood::errors)
      .def_property_readonly("log_ratio", &Likelihood::log_ratio)
      .def("profile", &profile, unlocked)
      .def("weights", &weights, unlocked)
      .def("bound", &Likelihood::bound, unlocked);
}

}  // namespace wilks::bindings
