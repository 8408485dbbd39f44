#pragma once

#include <pybind11/numpy.h>

#include "bindings/bindings.hpp"
#include "many/layout.hpp"

namespace wilks::bindings {

// From a pair of values and their mask or None, which must outlive it. Each has the rows first, and then
// either no more dimensions or those of the groups.
many::Field as_field(const py::handle& pair, const many::Layout& layout);

}  // namespace wilks::bindings
