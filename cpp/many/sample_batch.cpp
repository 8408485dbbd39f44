#include "many/sample_batch.hpp"

#include <utility>

namespace wilks::many {
namespace {

using multivariate::Result;

bool has_valid_weights(const engine::Table& table) {
  double weights[engine::kRegisterStride];
  for (std::int64_t first = 0; table.weights >= 0 && first < table.rows; first += engine::kBlockRows) {
    const int n = static_cast<int>(std::min<std::int64_t>(engine::kBlockRows, table.rows - first));
    table.columns[table.weights].read(first, n, weights);
    const auto is_bad = [&](double w) {
      return w < 0 || std::isinf(w) || (std::isnan(w) && !table.omit_missing);
    };
    if (std::any_of(weights, weights + n, is_bad)) return false;
  }
  return true;
}

// Whether test(row) holds for one of the rows that count.
template <class Test>
bool has_row(const multivariate::Sample& sample, Test test) {
  multivariate::RowBlock block(sample);
  for (std::int64_t index = 0; index < sample.table().blocks(); ++index) {
    for (int i = block.load(index); i-- > 0;) {
      if (test(block.values().row(i))) return true;
    }
  }
  return false;
}

class SampleWorker final : public Worker {
 public:
  explicit SampleWorker(const SampleBatch& batch) : batch_(batch), buffers_(batch.columns.size()) {}

  const Estimate& fit(std::int64_t group, int threads) override {
    engine::Table table;
    table.rows = batch_.layout.rows(group);
    table.omit_missing = batch_.omit_missing;
    for (std::size_t j = 0; j < buffers_.size(); ++j)
      table.columns.push_back(batch_.layout.column(batch_.columns[j], group, threads, buffers_[j]));
    if (batch_.has_weights) table.weights = static_cast<int>(buffers_.size()) - 1;
    if (table.rows == 0) return refuse(Status::empty);
    if (!has_valid_weights(table)) return refuse(Status::invalid);

    subject_ = model_of(group, table).on(table, threads);
    const multivariate::Sample& sample = subject_->sample();
    const auto has_other_total = [&](const auto& row) { return row.sum() != batch_.trials; };
    if (!std::isnan(batch_.trials) && has_row(sample, has_other_total)) return refuse(Status::invalid);
    result_ = &subject_->search({}, batch_.procedure);
    const bool is_empty =
        result_->status == Status::invalid && !has_row(sample, [](const auto&) { return true; });
    return is_empty ? refuse(Status::empty) : *result_;
  }

  // Inference is about to begin, which needs the correlation that a closed form has put off.
  estimate::Subject& subject() override {
    if (result_->form_correlation) result_->correlation = std::exchange(result_->form_correlation, {})();
    return *subject_;
  }

  const estimate::Procedure& procedure() const override { return batch_.procedure; }

 private:
  const Estimate& refuse(Status status) {
    refusal_.status = status;
    return refusal_;
  }

  const multivariate::Model& model_of(std::int64_t group, const engine::Table& table) {
    if (!batch_.warm_starts) return batch_.model;
    const double* start = batch_.warm_starts + group * batch_.size;
    if (!Eigen::Map<const Vector>(start, batch_.size).allFinite()) return batch_.model;
    warm_ = batch_.model;
    for (std::size_t k = 0; k < warm_.slots.size(); ++k) {
      if (warm_.slots[k].is_fixed) continue;
      const auto count =
          static_cast<Eigen::Index>(std::pow(table.columns.size() - batch_.has_weights, warm_.ranks[k]));
      warm_.slots[k].value = Eigen::Map<const Vector>(std::exchange(start, start + count), count);
    }
    return warm_;
  }

  const SampleBatch& batch_;
  std::vector<std::vector<double>> buffers_;
  multivariate::Model warm_;
  std::unique_ptr<multivariate::SampleSubject> subject_;
  Result* result_ = nullptr;
  Estimate refusal_;
};

}  // namespace

std::unique_ptr<Worker> SampleBatch::worker() const { return std::make_unique<SampleWorker>(*this); }

}  // namespace wilks::many
