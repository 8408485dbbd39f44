#include "bindings/bindings.hpp"
#include "estimate/constraints.hpp"

namespace wilks::bindings {

void bind_profile(py::module_ module) {
  module.def(
      "constrain",
      [](const estimate::Procedure& procedure, std::shared_ptr<estimate::Constraints> further) {
        return estimate::constrain(procedure, std::move(further));
      },
      py::arg(), py::arg().none(false));
}

}  // namespace wilks::bindings
