#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_partitioned(py::module_) {}

}  // namespace wilks::bindings
