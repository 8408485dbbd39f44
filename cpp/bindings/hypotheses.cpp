#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/unlocked.hpp"
#include "inference/idleness.hpp"
#include "inference/independence.hpp"
#include "inference/replicates.hpp"
#include "inference/score_test.hpp"
#include "inference/wald_test.hpp"

namespace wilks::bindings {

using namespace estimate;
using namespace inference;

namespace {

void require(bool fits) {
  if (!fits) throw py::value_error("wrong number of parameters");
}

std::pair<Vector, Matrix> linearise(const Constraints& constraints, const Vector& point) {
  require(point.size() == constraints.function.estimates());
  Matrix jacobian;
  Vector values = constraints.function.values_at(point, jacobian);
  return {std::move(values), std::move(jacobian)};
}

std::tuple<std::vector<int>, Vector, int, int> independent(const Constraints& constraints,
                                                           const Vector& point, const Vector& scales) {
  require(point.size() == constraints.function.estimates() && scales.size() == point.size());
  const Independence found = find_independent(constraints, point, scales);
  return {found.kept, found.point, found.flaw, found.culprit};
}

std::pair<double, int> score(Subject& subject, const Vector& parameters, const std::vector<int>& held,
                             const Matrix& kept, const Vector& inward, int information) {
  const Unlocked unlocked;
  require(parameters.size() == subject.likelihood().size());
  const Score found =
      score_test(subject.likelihood(), {parameters, held, kept, inward}, ScoreInformation(information));
  return {found.statistic, static_cast<int>(found.information)};
}

}  // namespace

void bind_hypotheses(py::module_ module) {
  module.def("constraints_of", [](const Procedure& procedure) {
    return std::const_pointer_cast<Constraints>(procedure.constraints);
  });
  module.def("describe", [](const Constraints& constraints) {
    return std::pair(constraints.labels, constraints.is_inequality);
  });
  module.def("is_linear", [](const Constraints& constraints) { return constraints.function.is_linear(); });
  module.def("held", [](const Estimate& estimate) { return estimate.held; });
  module.def("linearise", &linearise);
  module.def("independent", &independent);
  module.def("holds_idle_parameter", &holds_idle_parameter, py::call_guard<Unlocked>());
  module.def("wald", &wald_statistic);
  module.def("score", &score);
  module.def("maxima", &maxima, py::call_guard<Unlocked>());
}

}  // namespace wilks::bindings
