#pragma once

#include "engine/table.hpp"

namespace wilks::engine {

// Of the first `responses` columns, the distinct values nearest to `centre`, `count` on each side, in order.
std::vector<double> neighbours(const Table& table, int responses, double centre, std::size_t count);

}  // namespace wilks::engine
