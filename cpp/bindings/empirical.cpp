#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_empirical(py::module_) {}

}  // namespace wilks::bindings
