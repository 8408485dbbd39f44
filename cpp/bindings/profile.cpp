#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "bindings/unlocked.hpp"
#include "estimate/constraints.hpp"
#include "inference/profiler.hpp"

namespace wilks::bindings {

using namespace inference;
using estimate::Procedure;
using estimate::Subject;

namespace {

using Quantities = std::vector<const Quantity*>;

std::shared_ptr<Quantity> compile(const graph::Graph& graph,
                                  const std::vector<std::pair<std::vector<int>, graph::Id>>& nodes,
                                  int estimates) {
  return std::make_shared<Quantity>(graph, std::map(nodes.begin(), nodes.end()), estimates);
}

// The values, and the errors below them.
Matrix measure_all(const Quantities& quantities, const Estimate& estimate, const Matrix& correlation,
                   Subject* subject, bool is_observed) {
  const Unlocked unlocked;
  Matrix out(2, quantities.size());
  for (int k = 0; k < out.cols(); ++k) {
    const auto [value, error] = measure(*quantities[k], estimate, correlation, subject, is_observed);
    out.col(k) << value, error;
  }
  return out;
}

std::unique_ptr<Profiler> begin(Subject& subject, const Estimate& estimate, const Procedure& procedure,
                                double drop) {
  const Unlocked unlocked;
  auto profiler = std::make_unique<Profiler>();
  profiler->begin(subject, estimate, procedure, drop);
  return profiler;
}

// For each quantity, its ends in the directions and how each came about. Stops at the first error.
std::pair<Vector, std::vector<int>> ends(Profiler& profiler, const Quantities& quantities,
                                         const std::vector<int>& directions) {
  const Unlocked unlocked;
  Vector values(quantities.size() * directions.size());
  std::vector<int> reaches;
  for (const Quantity* quantity : quantities) {
    const Ends found = profiler.ends(*quantity, directions);
    for (int direction : directions) {
      const End& end = found.towards(direction);
      values[std::ssize(reaches)] = end.value, reaches.push_back(int(end.reach));
      if (end.reach >= Reach::failed) return {Vector(), reaches};
    }
  }
  return {values, reaches};
}

// The estimates `shown` where each quantity is greatest, and how that came about. Stops at the first error.
std::pair<Matrix, std::vector<int>> summits(Profiler& profiler, const Quantities& quantities,
                                            const std::vector<int>& shown) {
  const Unlocked unlocked;
  Matrix points = Matrix::Constant(quantities.size(), shown.size(), NAN);
  std::vector<int> reaches;
  for (int k = 0; k < points.rows(); ++k) {
    const Reach reach = profiler.furthest(*quantities[k], 1).reach;
    reaches.push_back(int(reach));
    if (reach >= Reach::failed) break;
    const Vector estimates = profiler.estimates();
    for (int j = 0; j < points.cols(); ++j) {
      if (shown[j] >= 0 && shown[j] < estimates.size()) points(k, j) = estimates[shown[j]];
    }
  }
  return {points, reaches};
}

std::optional<Vector> heights(Profiler& profiler, const Quantity& quantity, const Vector& values) {
  if (values.hasNaN()) throw py::value_error("the values of a profile cannot be NaN");
  const Unlocked unlocked;
  Vector out(values.size());
  return profiler.heights(quantity, std::span(values.data(), values.size()), out.data()) ? std::optional(out)
                                                                                         : std::nullopt;
}

}  // namespace

void bind_profile(py::module_ module) {
  module.def(
      "constrain",
      [](const Procedure& procedure, std::shared_ptr<estimate::Constraints> further) {
        return estimate::constrain(procedure, std::move(further));
      },
      py::arg(), py::arg().none(false));

  py::class_<Quantity, std::shared_ptr<Quantity>>(module, "Quantity")
      .def(py::init(&compile))
      .def("with_settings",
           [](const Quantity& quantity, const std::vector<double>& settings) {
             return std::make_shared<Quantity>(quantity, settings);
           })
      .def("reads_parameters",
           [](const Quantity& quantity, const std::vector<int>& limits) {
             return quantity.at(limits)->reads_parameters();
           })
      .def("is_stepped", &Quantity::is_stepped);
  module.def("measure", &measure_all);

  py::class_<Profiler>(module, "Profiler")
      .def(py::init(&begin), py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("ends", &ends)
      .def("summits", &summits)
      .def("heights", &heights)
      .def("estimates", &Profiler::estimates)
      .def("height", &Profiler::height);
}

}  // namespace wilks::bindings
