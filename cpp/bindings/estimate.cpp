#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/held_data.hpp"
#include "bindings/unlocked.hpp"
#include "estimate/constraints.hpp"
#include "estimate/spare_fitter.hpp"

namespace wilks::bindings {

using namespace estimate;

namespace {

Estimate fit(const std::shared_ptr<Estimator>& estimator, const py::tuple& columns,
             std::vector<double> settings, int weights, bool omit_missing, int threads,
             const std::optional<Vector>& start, const Procedure& procedure, const py::tuple& designs) {
  const HeldData held(estimator->model, columns, std::move(settings), weights, omit_missing, threads,
                      designs);
  int size = estimator->model.size();
  for (const design::Design* design : held.data().designs) size += design->size() - 1;
  if (start && start->size() != size) throw py::value_error("wrong number of parameters");
  const Unlocked unlocked(Unlocked::kFit);
  return fit_once(estimator, held.data(), {start.value_or(Vector()), procedure, true});
}

// For a search that need not begin.
Estimate unidentified(int size, double observations) {
  Estimate estimate;
  estimate.status = Status::unidentified;
  estimate.observations = observations;
  estimate.parameters = estimate.estimates = estimate.errors = Vector::Constant(size, NAN);
  estimate.correlation.setConstant(size, size, NAN);
  return estimate;
}

const char* status_name(const Estimate& estimate) {
  static constexpr const char* kNames[] = {"converged", "boundary", "unbounded", "unidentified",
                                           "failed",    "invalid",  "empty"};
  return kNames[static_cast<int>(estimate.status)];
}

std::vector<std::pair<int, int>> culprits(const Estimate& estimate) {
  std::vector<std::pair<int, int>> pairs;
  for (const auto& [parameter, direction] : estimate.culprits) pairs.emplace_back(parameter, direction);
  return pairs;
}

}  // namespace

void bind_estimate(py::module_& module) {
  py::class_<Procedure>(module, "Procedure")
      .def(py::init([](int method, std::shared_ptr<Constraints> constraints) {
        return Procedure{optimize::Method(method), std::move(constraints)};
      }))
      .def_property_readonly("is_constrained",
                             [](const Procedure& how) { return how.constraints != nullptr; });

  py::class_<Estimate>(module, "Estimate")
      .def_static("unidentified", &unidentified)
      .def("mark_failed", [](Estimate& estimate) { estimate.status = Status::failed; })
      .def_readonly("directions", &Estimate::directions)
      .def_readonly("remark", &Estimate::remark)
      .def_readonly("multipliers", &Estimate::multipliers)
      .def_readonly("active_constraints", &Estimate::active_constraints)
      .def_property_readonly("status", &status_name)
      .def_property_readonly("culprits", &culprits)
      .def_readonly("is_constant", &Estimate::is_constant)
      .def_readonly("value", &Estimate::value)
      .def_readonly("loglik", &Estimate::loglik)
      .def_readonly("observations", &Estimate::observations)
      .def_readonly("iterations", &Estimate::iterations)
      .def_readonly("newton_steps", &Estimate::newton_steps)
      .def_readonly("passes", &Estimate::passes)
      .def_readonly("parameters", &Estimate::parameters)
      .def_readonly("limits", &Estimate::limits)
      .def_readonly("estimates", &Estimate::estimates)
      .def_readonly("errors", &Estimate::errors)
      .def_readonly("correlation", &Estimate::correlation)
      .def_readonly("history", &Estimate::history);

  py::class_<Estimator, std::shared_ptr<Estimator>>(module, "Estimator")
      .def(py::init<likelihood::Specification, std::vector<std::shared_ptr<Estimator>>>(),
           py::call_guard<Unlocked>())
      .def("fit", &fit)
      .def("disassemble", [](const Estimator& estimator) {
        return estimator.model.program().disassemble(static_cast<int>(optimize::Order::hessian));
      });
}

}  // namespace wilks::bindings
