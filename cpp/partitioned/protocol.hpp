// What the client asks of each partition, and what comes back.
#pragma once

#include "design/design.hpp"
#include "engine/program.hpp"
#include "partitioned/message.hpp"

namespace wilks::partitioned {

// A question is one of these, and then the arguments of the method of Remote that has its name.
enum class Topic {
  add_up,
  fill,
  neighbours,
  measure,
  add_moments,
  count_entries,
  largest_entries,
  sum_to_one,
  fetch,
  groups  // see scatters.hpp
};

// Answers merge by their fields: added, compared, or joined in the order of the rows.
struct Answer {
  std::vector<double> sums = {}, least = {}, most = {}, listed = {}, listed_later = {};

  static Answer read(std::string_view bytes);
  std::string write() const;

  // The field for totals of this kind.
  std::vector<double>& of(engine::Step::Kind kind);
};

// The answers of neighbouring partitions as one, which does not grow with their number unless rows are
// fetched.
std::string merge(std::string_view question, std::span<const std::string_view> answers);

std::string write_recipe(const engine::Program& program);
std::unique_ptr<engine::Program> compile_recipe(std::string_view recipe);

// All of them, in an order that the processes agree on.
std::vector<const engine::Pass*> passes_of(const engine::Program& program);

// Writes or reads what the sums over a design's rows depend on.
template <class Message, class Design>
void coordinates(Message& message, Design& design) {
  message(design.packed_as, design.dense_places, design.sparse_places, design.centres, design.whitened,
          design.sparse.one_per_row);
  if (design.whitened == design::Design::Whitened::rows) message(design.whitening);
}

}  // namespace wilks::partitioned
