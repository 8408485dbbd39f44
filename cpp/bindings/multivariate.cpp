#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_multivariate(py::module_&) {}

}  // namespace wilks::bindings
