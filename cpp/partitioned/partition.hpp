// A worker's side: it answers a question by running the loop that the client could not.
#pragma once

#include "engine/table.hpp"
#include "partitioned/protocol.hpp"

namespace wilks::partitioned {

struct Partition {
  engine::Table table;
  std::vector<design::Design> designs;  // none, unless the question reads them
  std::int64_t first_row;               // among all rows
};

// On one thread, since the scheduler runs several partitions at once. `program` is that of the round's
// recipe.
std::string answer(std::string_view question, const engine::Program* program, Partition partition);

}  // namespace wilks::partitioned
