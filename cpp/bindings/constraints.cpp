#include "estimate/constraints.hpp"

#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_constraints(py::module_& module) {
  py::class_<estimate::Constraints, std::shared_ptr<estimate::Constraints>>(module, "Constraints");
}

}  // namespace wilks::bindings
