#pragma once

#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_matrix_kernels(py::module_& module);
void bind_replicas(py::module_ module);

}  // namespace wilks::bindings
