#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_many(py::module_) {}

}  // namespace wilks::bindings
