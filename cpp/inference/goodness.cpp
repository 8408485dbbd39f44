#include "inference/goodness.hpp"

#include <optional>

#include "engine/threads.hpp"

namespace wilks::inference {
namespace {

// Belongs to one thread, and keeps its storage between replicates.
class Meter {
 public:
  Distances::Statistics measure(estimate::Subject& subject, const estimate::Estimate& estimate,
                                const Transform& transform) {
    const likelihood::Data& data = dynamic_cast<estimate::Fitter&>(subject).likelihood().data();
    const likelihood::RowModel& model = transform.estimator->model;
    std::optional<likelihood::Predictors> predictors;
    if (!data.designs.empty()) {
      predictors.emplace(model, data.designs, *data.table);
      predictors->move_to(estimate.parameters, std::vector<double>(model.size(), 1).data());
    }
    parameters_.resize(model.size());
    for (int i = 0; i < model.size(); ++i)
      parameters_[i] = estimate.parameters[predictors ? predictors->first(i) : i];

    engine::Evaluator& evaluator = evaluators_.try_emplace(&transform, transform.program).first->second;
    evaluator.bind(*data.table, data.settings, 1, predictors ? &*predictors : nullptr);
    evaluator.set_parameters(parameters_.data());
    const engine::RowSink sink{[&](const engine::Block& block, const double* const* outputs) {
      distances_.add(outputs, transform.are_ranges, block.weights(), block.rows());
    }};
    evaluator.run(0, nullptr, &sink);
    return distances_.take();
  }

 private:
  std::map<const Transform*, engine::Evaluator> evaluators_;
  std::vector<double> parameters_;
  Distances distances_;
};

}  // namespace

Transform::Transform(std::shared_ptr<estimate::Estimator> its_estimator, const graph::Graph& graph,
                     const std::vector<graph::Id>& outputs)
    : estimator(std::move(its_estimator)),
      are_ranges(outputs.size() == 6),
      program(graph, estimator->model.specification().columns,
              std::vector{engine::Outputs{.rows = outputs}}) {
  if (!are_ranges && outputs.size() != 3) throw std::invalid_argument("a transform has 3 or 6 outputs");
}

Distances::Statistics distances(estimate::Subject& subject, const estimate::Estimate& estimate,
                                const Transform& transform) {
  return Meter().measure(subject, estimate, transform);
}

NullDistances null_distances(const Resampling& resampling, const estimate::Estimate& original,
                             const estimate::Procedure& procedure, const Transforms& transforms,
                             const Replication& replication) {
  const estimate::Vector start = warm_start(original);
  const estimate::Procedure automatic{.constraints = procedure.constraints};
  NullDistances result{estimate::Matrix::Constant(3, replication.count, NAN),
                       std::vector<estimate::Status>(replication.count)};
  std::vector<std::unique_ptr<Meter>> meters(engine::kMaxThreads);
  for_each_replicate(resampling, replication, [&](std::int64_t index, estimate::Subject& subject, int seat) {
    const estimate::Estimate& refit = subject.search(start, automatic);
    result.statuses[index] = refit.status;
    if (!refit.is_maximum()) return;
    if (!meters[seat]) meters[seat] = std::make_unique<Meter>();
    const Distances::Statistics found = meters[seat]->measure(subject, refit, *transforms.at(refit.limits));
    std::ranges::copy(found, &result.statistics(0, index));
    if (std::isnan(found[0])) result.statuses[index] = estimate::Status::failed;
  });
  return result;
}

}  // namespace wilks::inference
