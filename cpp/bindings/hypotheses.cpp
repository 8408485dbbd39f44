#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_hypotheses(py::module_) {}

}  // namespace wilks::bindings
