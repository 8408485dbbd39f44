#include "bindings/maximize.hpp"

#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "optimize/secant.hpp"

namespace wilks::bindings {

using optimize::Matrix;
using optimize::Vector;

namespace {

std::unique_ptr<FunctionSubject> make_subject(py::object f, py::object gradient, const py::dict& shapes,
                                              const Vector& start,
                                              const std::optional<std::pair<Vector, Vector>>& bounds) {
  const Vector open = Vector::Constant(start.size(), INFINITY);
  const auto [lower, upper] = bounds.value_or(std::pair<Vector, Vector>(-open, open));
  return std::make_unique<FunctionSubject>(
      std::make_unique<Callback>(std::move(f), std::move(gradient), shapes, start, lower, upper));
}

Matrix scores(FunctionSubject& subject, const Vector& parameters) {
  if (parameters.size() != subject.likelihood().size()) throw py::value_error("wrong number of parameters");
  return subject.likelihood().scores(parameters);
}

// For tests: the matrix that a secant method holds after learning from each pair of rows.
Matrix secant_inverse(const std::string& method, const Vector& diagonal, const Matrix& steps,
                      const Matrix& falls) {
  const Eigen::Index n = diagonal.size();
  if (steps.cols() != n || falls.cols() != n || steps.rows() != falls.rows())
    throw py::value_error("wrong shapes");
  using Update = optimize::DenseSecant::Update;
  optimize::DenseSecant dense(method == "dfp" ? Update::dfp : Update::bfgs);
  optimize::LimitedSecant limited(steps.rows());
  optimize::Direction& direction = method == "lbfgs" ? static_cast<optimize::Direction&>(limited) : dense;
  direction.restart(diagonal);
  for (Eigen::Index k = 0; k < steps.rows(); ++k) direction.learn(steps.row(k), falls.row(k));
  Matrix inverse(n, n);
  optimize::Search search;
  for (Eigen::Index i = 0; i < n; ++i) {
    search.at.gradient = Vector::Unit(n, i);
    direction.propose(search);
    inverse.col(i) = search.step;
  }
  return inverse;
}

}  // namespace

void bind_maximize(py::module_& module) {
  py::class_<FunctionSubject, estimate::Subject>(module, "FunctionSubject")
      .def(py::init(&make_subject))
      // Keeps the GIL, which is cheaper than taking it for each call.
      .def("fit",
           [](FunctionSubject& subject, const estimate::Procedure& procedure) {
             return estimate::Estimate(subject.search({}, procedure));
           })
      .def("scores", &scores);
  module.def("secant_inverse", &secant_inverse);
}

}  // namespace wilks::bindings
