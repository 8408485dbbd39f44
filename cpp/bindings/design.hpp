#pragma once

#include "bindings/bindings.hpp"
#include "design/design.hpp"
#include "engine/table.hpp"

namespace wilks::bindings {

// The designs of a tuple, which must outlive them, for the rows of a table.
std::vector<const design::Design*> as_designs(const py::tuple& designs, const engine::Table& table);

}  // namespace wilks::bindings
