#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_profile(py::module_) {}

}  // namespace wilks::bindings
