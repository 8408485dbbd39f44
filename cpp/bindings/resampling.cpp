#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_resampling(py::module_) {}

}  // namespace wilks::bindings
