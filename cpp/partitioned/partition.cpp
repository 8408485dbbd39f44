#include "partitioned/partition.hpp"

#include <utility>

#include "design/scans.hpp"
#include "engine/neighbours.hpp"
#include "engine/quantile.hpp"
#include "engine/subsample.hpp"
#include "partitioned/scatters.hpp"

namespace wilks::partitioned {
namespace {

using design::Design;
using design::Products;

template <class Numbers>
std::vector<double> as_list(const Numbers& numbers) {
  return {numbers.begin(), numbers.end()};
}

// A pass of the client's, with its predictors where the client has moved them.
class Trip final : engine::PredictorSource {
 public:
  Trip(Reader& question, const engine::Program& program, Partition& partition)
      : pass(*passes_of(program).at(question.next<std::ptrdiff_t>())), evaluator(program) {
    const auto steps = question.next<std::size_t>();
    const auto scalars = question.next<std::vector<double>>();
    if (steps != pass.steps.size() || scalars.size() != program.scalars.size()) refuse_message();
    evaluator.adopt(scalars, partition.table, this);
    for (Design& design : partition.designs) {
      coordinates(question, design);
      designs.push_back(&design);
      rows_.emplace_back(design);
    }
    multipliers_.resize(designs.size());
    for (design::Multipliers& one : multipliers_) question(one.dense, one.sparse);
  }

  const std::vector<design::Rows>& rows_of(const engine::Block& block) {
    if (std::exchange(first_row_, block.first_row()) != block.first_row()) {
      for (design::Rows& rows : rows_) rows.load(block);
    }
    return rows_;
  }

  const engine::Pass& pass;
  engine::Evaluator evaluator;
  std::vector<const Design*> designs;

 private:
  void predict(const engine::Block& block, double* const* out) override {
    for (std::size_t k = 0; k < designs.size(); ++k) {
      rows_of(block)[k].predict(multipliers_[k], out[k]);
      engine::pad(out[k], block.rows());
    }
  }

  std::vector<design::Rows> rows_;
  std::vector<design::Multipliers> multipliers_;
  std::int64_t first_row_ = -1;
};

Answer add_up(Reader& question, const engine::Program& program, Partition& partition) {
  const auto pairs = question.next<std::vector<Products::Pair>>();
  Trip trip(question, program, partition);
  Products products(trip.designs, pairs);
  const auto consume = [&](const engine::Block& block, const double* const* factors) {
    products.add(block, trip.rows_of(block), factors);
  };
  const engine::RowSink sink{consume, false, products.most_chunks()};
  trip.evaluator.run_pass(trip.pass, pairs.empty() ? nullptr : &sink);
  products.add_up_chunks();
  Answer answer{as_list(products.sums())};
  for (const auto& [kind, scalar] : trip.pass.totals)
    answer.of(kind).push_back(trip.evaluator.scalars()[scalar]);
  return answer;
}

Answer fill(Reader& question, const engine::Program& program, Partition& partition) {
  engine::Window window;
  question(window.low, window.high);
  Trip trip(question, program, partition);
  trip.evaluator.fill(trip.pass, window);
  const auto thinning = static_cast<double>(window.thinning);
  Answer answer{.sums = {window.through_low, window.inside, window.at_high}, .most = {thinning}};
  for (const auto& [value, weight] : window.items)
    answer.listed.insert(answer.listed.end(), {value, weight * thinning});
  return answer;
}

Answer neighbours(Reader& question, const Partition& partition) {
  const auto responses = question.next<int>();
  const auto centre = question.next<double>();
  return {.listed = engine::neighbours(partition.table, responses, centre, question.next<std::size_t>())};
}

Answer measure(const Partition& partition) {
  const design::Extent extent = design::measure(partition.designs.at(0), partition.table, 1);
  Answer answer{as_list(extent.sum), as_list(extent.least), as_list(extent.most)};
  answer.sums.push_back(extent.weight), answer.least.push_back(extent.one_per_row);
  return answer;
}

Answer add_moments(Reader& question, Partition& partition) {
  const auto stride = question.next<std::int64_t>();
  Design& design = partition.designs.at(0);
  coordinates(question, design);
  Products products = design::products_of_moments(design);
  const double weight = design::add_moments(design, partition.table, stride, 1, products);
  Answer answer{as_list(products.sums())};
  answer.sums.push_back(weight);
  return answer;
}

Answer sum_to_one(Reader& question, const Partition& partition) {
  const auto first = question.next<int>(), last = question.next<int>();
  return {.least = {1.0 * design::sum_to_one(partition.designs.at(0), partition.table, first, last)}};
}

void list_row(const Partition& partition, std::int64_t row, std::vector<double>& out) {
  for (const engine::Column& column : partition.table.columns) column.read(row, 1, &out.emplace_back());
  for (const Design& design : partition.designs) {
    for (const kernels::StridedMatrix& panel : design.panels) {
      const engine::Column across{panel.data + row * panel.row_stride, panel.column_stride,
                                  panel.single ? engine::Type::f32 : engine::Type::f64};
      out.resize(out.size() + panel.columns);
      across.read(0, panel.columns, &out[out.size() - panel.columns]);
    }
  }
}

Answer fetch(Reader& question, const Partition& partition) {
  const auto whole = question.next<std::int64_t>(), picks = question.next<std::int64_t>();
  Answer answer;
  const engine::Subsample extremes(partition.table, 0, 0, 0, 1);
  std::vector<std::int64_t> rows(extremes.table().origins, extremes.table().origins + extremes.table().rows);
  std::ranges::sort(rows);
  for (std::int64_t row : rows) list_row(partition, row, answer.listed);
  for (std::int64_t stretch = partition.first_row * picks / whole; stretch < picks; ++stretch) {
    const std::int64_t row = engine::pick_from_stretch(whole, stretch, picks).row - partition.first_row;
    if (row >= partition.table.rows) break;
    if (row >= 0) list_row(partition, row, answer.listed_later);
  }
  return answer;
}

Answer answer_to(Reader question, const engine::Program* program, Partition& partition) {
  switch (question.next<Topic>()) {
    case Topic::add_up:
      return add_up(question, *program, partition);
    case Topic::fill:
      return fill(question, *program, partition);
    case Topic::neighbours:
      return neighbours(question, partition);
    case Topic::measure:
      return measure(partition);
    case Topic::add_moments:
      return add_moments(question, partition);
    case Topic::count_entries:
      return {.sums = as_list(design::count_entries(partition.designs.at(0), partition.table))};
    case Topic::largest_entries:
      return {.most = as_list(design::largest_entries(partition.designs.at(0), partition.table))};
    case Topic::sum_to_one:
      return sum_to_one(question, partition);
    case Topic::fetch:
      return fetch(question, partition);
    case Topic::groups:
      return list_groups(question, partition.table);
  }
  refuse_message();
}

}  // namespace

std::string answer(std::string_view question, const engine::Program* program, Partition partition) {
  return answer_to(Reader(question), program, partition).write();
}

}  // namespace wilks::partitioned
