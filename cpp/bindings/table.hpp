#pragma once

#include "bindings/bindings.hpp"
#include "engine/table.hpp"

namespace wilks::bindings {

// A table over a sequence of equally long vectors, which must outlive it. If the rows are on workers, the
// sequence has the attribute `remote`, and its items only a length.
engine::Table as_table(const py::sequence& columns, int expected_columns, int weights, bool omit_missing);

}  // namespace wilks::bindings
