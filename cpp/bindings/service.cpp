#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_service(py::module_) {}

}  // namespace wilks::bindings
