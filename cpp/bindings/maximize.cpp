#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_maximize(py::module_&) {}

}  // namespace wilks::bindings
