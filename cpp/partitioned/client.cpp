#include "partitioned/client.hpp"

#include <ranges>

#include "engine/quantile.hpp"
#include "likelihood/predictors.hpp"
#include "partitioned/scatters.hpp"

namespace wilks::partitioned {

using design::Design;
using design::Products;
using design::Vector;

namespace {

Vector as_vector(const std::vector<double>& values, int size) {
  return Eigen::Map<const Vector>(values.data(), size);
}

// They come first among the sums.
void take_products(const Answer& answer, Products& products) {
  products.add_up_chunks();
  std::copy_n(answer.sums.begin(), products.sums().size(), products.sums().begin());
}

}  // namespace

Answer Client::ask_about_design(const Writer& question) { return ask({question.bytes, {}, true}); }

Answer Client::ask_about(const engine::Trip& trip, Writer& question, bool has_products) {
  const std::vector<const engine::Pass*> passes = passes_of(trip.program);
  question(std::ranges::find(passes, &trip.pass) - passes.begin(), trip.pass.steps.size(), trip.scalars);
  const bool reads_designs = trip.pass.reads_predictors || has_products;
  if (reads_designs) {
    const auto& predictors = dynamic_cast<const likelihood::Predictors&>(*trip.predictors);
    for (const Design* design : predictors.designs()) coordinates(question, *design);
    for (const design::Multipliers& one : predictors.multipliers()) question(one.dense, one.sparse);
  }
  return ask({question.bytes, write_recipe(trip.program), reads_designs});
}

void Client::add_up(const engine::Trip& trip, engine::Summable* sums) {
  Products* const products = sums ? &dynamic_cast<Products&>(*sums) : nullptr;
  const std::vector<Products::Pair> pairs = products ? products->pairs() : std::vector<Products::Pair>();
  Answer answer = ask_about(trip, Writer()(Topic::add_up, pairs), products);
  for (const auto& [kind, scalar] : trip.pass.totals | std::views::reverse) {
    trip.scalars[scalar] = answer.of(kind).back();
    answer.of(kind).pop_back();
  }
  if (products) take_products(answer, *products);
}

void Client::fill(const engine::Trip& trip, engine::Window& window) {
  const Answer answer = ask_about(trip, Writer()(Topic::fill, window.low, window.high), false);
  window.through_low = answer.sums[0], window.inside = answer.sums[1], window.at_high = answer.sums[2];
  window.thinning = std::llround(answer.most[0]);
  for (std::size_t k = 0; k < answer.listed.size(); k += 2) {
    window.items.push_back({answer.listed[k], answer.listed[k + 1]});
  }
}

std::vector<double> Client::neighbours(int responses, double centre, std::size_t count) {
  return ask({Writer()(Topic::neighbours, responses, centre, count).bytes}).listed;
}

design::Extent Client::measure(const Design& design) {
  const Answer answer = ask_about_design(Writer()(Topic::measure));
  const int count = design.dense_count();
  design::Extent extent(count);
  extent.least = as_vector(answer.least, count), extent.most = as_vector(answer.most, count);
  extent.sum = as_vector(answer.sums, count);
  extent.weight = answer.sums.back(), extent.one_per_row = answer.least.back() != 0;
  return extent;
}

double Client::add_moments(const Design& design, std::int64_t stride, Products& products) {
  Writer question;
  coordinates(question(Topic::add_moments, stride), design);
  const Answer answer = ask_about_design(question);
  take_products(answer, products);
  return answer.sums.back();
}

Vector Client::count_entries(const Design& design) {
  return as_vector(ask_about_design(Writer()(Topic::count_entries)).sums, design.sparse_count());
}

Vector Client::largest_entries(const Design& design) {
  return as_vector(ask_about_design(Writer()(Topic::largest_entries)).most, design.sparse_count());
}

bool Client::sum_to_one(int first, int last) {
  return ask_about_design(Writer()(Topic::sum_to_one, first, last)).least[0] != 0;
}

std::vector<double> Client::fetch(std::int64_t rows, std::int64_t picks) {
  Answer answer = ask({Writer()(Topic::fetch, rows, picks).bytes, {}, true, true});
  answer.listed.insert(answer.listed.end(), answer.listed_later.begin(), answer.listed_later.end());
  return std::move(answer.listed);
}

multivariate::Scatter Client::scatter_of(const multivariate::Sample& sample, const design::Matrix* whitener) {
  const std::vector<Group> groups =
      read_groups(ask({ask_for_groups(sample, false, whitener).bytes}).listed, sample.dimension());
  return groups.empty() ? multivariate::Scatter(sample.dimension()) : groups[0].scatter;
}

std::vector<multivariate::Pattern> Client::group_by_pattern(const multivariate::Sample& sample) {
  const Answer answer = ask({ask_for_groups(sample, true, nullptr).bytes});
  std::vector<multivariate::Pattern> patterns;
  for (const auto& [missing, scatter] : read_groups(answer.listed, sample.dimension())) {
    if (!scatter.is_usable()) return {};
    patterns.push_back(as_pattern(scatter, missing));
  }
  return patterns;
}

}  // namespace wilks::partitioned
