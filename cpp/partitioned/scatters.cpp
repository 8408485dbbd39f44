#include "partitioned/scatters.hpp"

#include <map>

namespace wilks::partitioned {

using multivariate::Scatter;
using optimize::Matrix;
using optimize::Vector;

namespace {

void write_group(const std::vector<int>& missing, const Scatter& scatter, std::vector<double>& out) {
  out.insert(out.end(), {1.0 * missing.size(), 1.0 * scatter.rows, scatter.weight});
  out.insert(out.end(), missing.begin(), missing.end());
  out.insert(out.end(), scatter.mean.begin(), scatter.mean.end());
  out.insert(out.end(), scatter.products.data(), scatter.products.data() + scatter.products.size());
}

}  // namespace

Writer ask_for_groups(const multivariate::Sample& sample, bool by_pattern, const Matrix* whitener) {
  Writer question;
  question(Topic::groups, sample.origin, sample.marginalizes(), by_pattern, whitener != nullptr);
  if (whitener) question(*whitener);
  return question;
}

Answer list_groups(Reader& question, const engine::Table& table) {
  const auto origin = question.next<Vector>();
  multivariate::Sample sample(table, question.next<bool>(), 1);
  sample.origin = origin;
  const bool by_pattern = question.next<bool>(), is_whitened = question.next<bool>();
  Matrix whitener(is_whitened * origin.size(), origin.size());
  if (is_whitened) question(whitener);

  Answer answer;
  for (const auto& pattern : by_pattern ? group_by_pattern(sample) : std::vector<multivariate::Pattern>()) {
    Scatter scatter(sample.dimension());
    scatter.rows = pattern.rows, scatter.weight = pattern.weight, scatter.mean = pattern.mean;
    for (const auto& column : pattern.spread.colwise()) scatter.products += column * column.transpose();
    write_group(pattern.missing, scatter, answer.listed);
  }
  // If no pattern is listed because a value is infinite, this scatter is not usable either.
  if (answer.listed.empty())
    write_group({}, scatter_of(sample, is_whitened ? &whitener : nullptr), answer.listed);
  return answer;
}

std::vector<Group> read_groups(const std::vector<double>& listed, int d) {
  std::vector<Group> groups;
  std::map<std::vector<int>, std::size_t> places;
  for (const double* next = listed.data(); next != listed.data() + listed.size(); next += d + d * d) {
    const std::vector<int> missing(next + 3, next + 3 + std::llround(next[0]));
    Scatter scatter(d);
    scatter.rows = std::llround(next[1]), scatter.weight = next[2];
    next += 3 + missing.size();
    scatter.mean = Eigen::Map<const Vector>(next, d),
    scatter.products = Eigen::Map<const Matrix>(next + d, d, d);
    if (scatter.rows == 0) continue;
    const auto [place, is_new] = places.try_emplace(missing, groups.size());
    is_new ? groups.push_back({missing, std::move(scatter)}) : groups[place->second].scatter += scatter;
  }
  return groups;
}

void merge_groups(Reader& question, std::vector<double>& listed) {
  const std::vector<Group> groups = read_groups(listed, static_cast<int>(question.next<Vector>().size()));
  listed.clear();
  for (const auto& [missing, scatter] : groups) write_group(missing, scatter, listed);
}

}  // namespace wilks::partitioned
