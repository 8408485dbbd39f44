#pragma once

#include <pybind11/pybind11.h>

namespace wilks::bindings {

namespace py = pybind11;

void bind_kernels(py::module_& module);

}  // namespace wilks::bindings
