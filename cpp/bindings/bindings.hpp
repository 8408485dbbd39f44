#pragma once

#include <pybind11/pybind11.h>

namespace wilks::bindings {

namespace py = pybind11;

void bind_kernels(py::module_& module);
void bind_matrix_kernels(py::module_& module);
void bind_graph(py::module_& module);
void bind_function(py::module_& module);
void bind_design(py::module_& module);
void bind_likelihood(py::module_& module);
void bind_estimate(py::module_& module);
void bind_constraints(py::module_& module);
void bind_subject(py::module_& module);
void bind_maximize(py::module_& module);
void bind_multivariate(py::module_& module);
void bind_service(py::module_ module);
void bind_saving(py::module_ module);
void bind_profile(py::module_ module);
void bind_covariance(py::module_ module);
void bind_hypotheses(py::module_ module);
void bind_resampling(py::module_ module);
void bind_empirical(py::module_ module);
void bind_many(py::module_ module);
void bind_replicas(py::module_ module);
void bind_partitioned(py::module_ module);

}  // namespace wilks::bindings
