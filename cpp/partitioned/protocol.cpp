#include "partitioned/protocol.hpp"

#include "engine/evaluator.hpp"
#include "engine/neighbours.hpp"
#include "engine/quantile.hpp"
#include "partitioned/scatters.hpp"

namespace wilks::partitioned {

using Kind = engine::Step::Kind;

namespace {

// The items of a window are pairs of a value and the weight that it stands for.
void thin_items(Answer& answer) {
  std::vector<double>& items = answer.listed;
  while (items.size() > 2 * engine::Window::kMaxItems) {
    std::size_t kept = 0;
    for (std::size_t k = 0; k < items.size(); k += 4, kept += 2) {
      items[kept] = items[k], items[kept + 1] = 2 * items[k + 1];
    }
    items.resize(kept);
    answer.most[0] = 2;  // it is thinned
  }
}

void keep_nearest(Reader& question, std::vector<double>& values) {
  question.next<int>();
  const auto centre = question.next<double>();
  const engine::Table table{{{reinterpret_cast<const char*>(values.data())}}, std::ssize(values)};
  values = engine::neighbours(table, 1, centre, question.next<std::size_t>());
}

}  // namespace

Answer Answer::read(std::string_view bytes) {
  Answer answer;
  Reader{bytes}(answer.sums, answer.least, answer.most, answer.listed, answer.listed_later);
  return answer;
}

std::string Answer::write() const {
  return std::move(Writer()(sums, least, most, listed, listed_later).bytes);
}

std::vector<double>& Answer::of(Kind kind) {
  return kind == Kind::sum ? sums : kind == Kind::min ? least : most;
}

std::string merge(std::string_view question, std::span<const std::string_view> answers) {
  Answer stacked, all;
  const auto append = [](std::vector<double>& to, const std::vector<double>& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  for (std::string_view bytes : answers) {
    Answer one = Answer::read(bytes);
    for (Kind kind : {Kind::sum, Kind::min, Kind::max}) append(stacked.of(kind), one.of(kind));
    append(all.listed, one.listed), append(all.listed_later, one.listed_later);
  }
  for (Kind kind : {Kind::sum, Kind::min, Kind::max}) {
    const std::size_t size = stacked.of(kind).size() / answers.size();
    for (std::size_t k = 0; k < size; ++k) {
      all.of(kind).push_back(engine::combine(kind, &stacked.of(kind)[k], std::ssize(answers), size));
    }
  }
  Reader reader(question);
  const auto topic = reader.next<Topic>();
  if (topic == Topic::fill) thin_items(all);
  if (topic == Topic::neighbours) keep_nearest(reader, all.listed);
  if (topic == Topic::groups) merge_groups(reader, all.listed);
  return all.write();
}

std::string write_recipe(const engine::Program& program) {
  const auto& [terms, plans, shared] = program.recipe;
  Writer writer;
  writer(program.columns, terms, shared, plans.size());
  for (const engine::Outputs& plan : plans) writer(plan.scalars, plan.rows);
  return std::move(writer.bytes);
}

std::unique_ptr<engine::Program> compile_recipe(std::string_view bytes) {
  Reader reader(bytes);
  const auto columns = reader.next<int>();
  auto [terms, plans, shared] = engine::Program::Recipe();
  reader(terms, shared);
  plans.resize(reader.next<std::size_t>());
  for (engine::Outputs& plan : plans) reader(plan.scalars, plan.rows);
  graph::Graph graph;
  for (const graph::Term& term : terms) graph.intern(term);
  return std::make_unique<engine::Program>(graph, columns, plans, shared);
}

std::vector<const engine::Pass*> passes_of(const engine::Program& program) {
  std::vector<const engine::Pass*> passes;
  const auto add = [&](const engine::Plan& plan) {
    for (const engine::Stage& stage : plan.stages) {
      passes.push_back(&stage.pass);
      for (const engine::Selection& selection : stage.selections) passes.push_back(&selection.pass);
    }
  };
  add(program.preamble);
  std::ranges::for_each(program.plans, add);
  return passes;
}

}  // namespace wilks::partitioned
