#include "bindings/multivariate.hpp"

namespace wilks::bindings {

void bind_multivariate(py::module_& module) { bind_matrix_kernels(module); }

}  // namespace wilks::bindings
