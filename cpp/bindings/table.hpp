#pragma once

#include "bindings/bindings.hpp"
#include "engine/table.hpp"

namespace wilks::bindings {

// A table over a sequence of equally long vectors in native byte order, which must outlive it.
engine::Table as_table(const py::sequence& columns, int expected_columns, int weights, bool omit_missing);

}  // namespace wilks::bindings
