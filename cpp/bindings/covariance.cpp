#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_covariance(py::module_) {}

}  // namespace wilks::bindings
