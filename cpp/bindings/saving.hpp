#pragma once

#include "bindings/bindings.hpp"

namespace wilks::bindings {

void bind_saving(py::module_& module);

}  // namespace wilks::bindings
