// Both ends of the questions of the multivariate normal. An answer lists a scatter for each pattern.
#pragma once

#include "multivariate/patterns.hpp"
#include "partitioned/protocol.hpp"

namespace wilks::partitioned {

// Of the rows that lack the same columns.
struct Group {
  std::vector<int> missing;
  multivariate::Scatter scatter;
};

Writer ask_for_groups(const multivariate::Sample& sample, bool by_pattern, const optimize::Matrix* whitener);
Answer list_groups(Reader& question, const engine::Table& table);

// Those of one pattern are added up, in order of appearance.
std::vector<Group> read_groups(const std::vector<double>& listed, int dimension);
void merge_groups(Reader& question, std::vector<double>& listed);

}  // namespace wilks::partitioned
