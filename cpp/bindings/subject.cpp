#include "bindings/subject.hpp"

#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/unlocked.hpp"

namespace wilks::bindings {

using namespace estimate;

RowSubject::RowSubject(std::shared_ptr<Estimator> estimator, const py::tuple& columns,
                       std::vector<double> settings, int weights, bool omit_missing, int threads,
                       const py::tuple& designs)
    : Fitter(*estimator),
      held_estimator_(estimator),
      held_(estimator->model, columns, std::move(settings), weights, omit_missing, threads, designs) {
  const Unlocked unlocked;
  bind(held_.data());
}

void bind_subject(py::module_& module) {
  py::class_<Subject>(module, "Subject")
      .def("is_current", &is_current, py::call_guard<Unlocked>())
      .def("search", [](Subject& subject, const std::optional<Vector>& start, const Procedure& procedure) {
        if (start && start->size() != subject.likelihood().size())
          throw py::value_error("wrong number of parameters");
        const Unlocked unlocked;
        return Estimate(subject.search(start.value_or(Vector()), procedure));
      });
  py::class_<RowSubject, Subject>(module, "RowSubject")
      .def(py::init<std::shared_ptr<Estimator>, const py::tuple&, std::vector<double>, int, bool, int,
                    const py::tuple&>());
}

}  // namespace wilks::bindings
