#include "many/row_batch.hpp"

#include <map>

#include "estimate/fitter.hpp"
#include "many/narrowing.hpp"
#include "watch/watch.hpp"

namespace wilks::many {
namespace {

// A warm start that needs more was far away, and may have led to a lesser maximum.
constexpr int kMostWarmIterations = 8;
constexpr std::size_t kMostConstraintsKept = 256;

class RowWorker final : public Worker {
 public:
  explicit RowWorker(const RowBatch& batch);

  const Estimate& fit(std::int64_t group, int threads) override;
  estimate::Subject& subject() override { return fitter_; }
  const estimate::Procedure& procedure() const override { return options_.procedure; }
  int place_of(int estimate) const override { return places_.empty() ? estimate : places_[estimate]; }
  void write_hidden(const Estimate& estimate, double* out, std::int64_t stride) override;

  std::vector<Levels> find_levels(std::int64_t group);
  bool narrow();

 private:
  void load(std::int64_t group, int threads);
  double count_rows();
  std::optional<Status> build_designs(std::int64_t group);
  const Estimate& search_from(const double* start);
  const Estimate& search(std::int64_t group);
  const Estimate& verdict(Status status, double observations);

  const RowBatch& batch_;
  const likelihood::RowModel& model_;
  estimate::Fitter fitter_;
  estimate::FitOptions options_;
  engine::Table table_;
  likelihood::Data data_;
  std::vector<std::vector<double>> buffers_;
  std::vector<GroupDesign> designs_;
  std::vector<const design::Design*> built_;
  bool shares_designs_, holds_shared_ = false, has_forbidden_nan_ = false;
  std::vector<char> omitted_;  // empty if no row is
  std::vector<int> places_;    // empty if the group has all estimates
  std::map<std::vector<int>, std::shared_ptr<const estimate::Constraints>> constraints_;  // by places
  Estimate verdict_;
};

RowWorker::RowWorker(const RowBatch& batch)
    : batch_(batch),
      model_(batch.estimator->model),
      fitter_(*batch.estimator),
      buffers_(batch.columns.size()),
      built_(batch.covariates.size()),
      shares_designs_(batch.weights < 0 || batch.layout.is_shared(batch.columns[batch.weights])) {
  options_.procedure = batch.procedure;
  table_.columns.resize(batch.columns.size());
  table_.weights = batch.weights;
  table_.omit_missing = batch.omit_missing;
  data_.table = &table_;
  data_.settings = batch.settings;
  data_.designs = built_;
  for (const Covariates& covariates : batch.covariates) {
    designs_.emplace_back(covariates, batch.layout);
    shares_designs_ &= covariates.is_shared(batch.layout);
  }
}

void RowWorker::load(std::int64_t group, int threads) {
  const Layout& layout = batch_.layout;
  table_.rows = layout.rows(group);
  data_.threads = threads;
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    table_.columns[k] = layout.column(batch_.columns[k], group, threads, buffers_[k]);
    layout.prefetch(batch_.columns[k], group + 1);
  }
}

// Notes the rows that are omitted, and returns the weight of the others.
double RowWorker::count_rows() {
  omitted_.clear();
  has_forbidden_nan_ = false;
  double total = 0, values[engine::kBlockRows];
  for (std::int64_t first = 0; first < table_.rows; first += engine::kBlockRows) {
    const int count = static_cast<int>(std::min<std::int64_t>(engine::kBlockRows, table_.rows - first));
    for (int k = 0; table_.omit_missing && k < std::ssize(table_.columns); ++k) {
      table_.columns[k].read(first, count, values);
      for (int i = 0; i < count; ++i) {
        if (!std::isnan(values[i])) continue;
        omitted_.resize(table_.rows);
        omitted_[first + i] = true;
        has_forbidden_nan_ |= k < batch_.never_omitted;
      }
    }
    std::fill_n(values, count, 1);
    if (table_.weights >= 0) table_.columns[table_.weights].read(first, count, values);
    for (int i = 0; i < count; ++i) total += omitted_.empty() || !omitted_[first + i] ? values[i] : 0;
  }
  return total;
}

// Returns the verdict if they leave nothing to search for.
std::optional<Status> RowWorker::build_designs(std::int64_t group) {
  const bool is_shared = shares_designs_ && omitted_.empty();
  if (!is_shared || !holds_shared_) {
    holds_shared_ = false;
    for (std::size_t k = 0; k < designs_.size(); ++k) {
      designs_[k].choose_columns(group, omitted_, data_.threads);
      if (designs_[k].kept().empty()) return Status::invalid;
      designs_[k].build(group, table_, data_.threads);
      built_[k] = &designs_[k].design();
    }
    if (!narrow()) return Status::unidentified;
    holds_shared_ = is_shared;
  }
  if (!std::ranges::all_of(built_, &design::Design::is_finite)) return Status::invalid;
  const auto is_collinear = [](const design::Design* design) { return !design->collinear.empty(); };
  if (batch_.procedure.constraints || std::ranges::none_of(built_, is_collinear)) return {};
  fitter_.bind(data_);
  return fitter_.likelihood().is_valid() ? Status::unidentified : Status::invalid;
}

// Finds the places of the estimates that the designs leave. False if a constraint needs another.
bool RowWorker::narrow() {
  const likelihood::Specification& model = model_.specification();
  places_.clear();
  int first = 0;
  for (graph::Id id : model.reported) {
    const graph::Node& node = model.graph[id];
    if (node.op != graph::Op::predictor) {
      places_.push_back(first++);
      continue;
    }
    for (int place : designs_[node.index].kept()) places_.push_back(first + place);
    first += batch_.covariates[node.index].size();
  }
  if (std::ssize(places_) == batch_.size) places_.clear();
  options_.procedure = batch_.procedure;
  if (places_.empty() || !batch_.procedure.constraints) return true;
  if (constraints_.size() > kMostConstraintsKept) constraints_.clear();
  const auto [kept, is_new] = constraints_.try_emplace(places_);
  if (is_new) kept->second = narrowed(*batch_.procedure.constraints, places_);
  options_.procedure.constraints = kept->second;
  return kept->second != nullptr;
}

const Estimate& RowWorker::search_from(const double* start) {
  Vector& coordinates = options_.start;
  int size = model_.size();
  for (const design::Design* design : built_) size += design->size() - 1;
  coordinates.resize(start ? size : 0);
  for (int i = 0, at = 0; start && i < model_.size(); ++i) {
    if (const int k = model_.design_of(i); k < 0) {
      coordinates[at++] = *start++;
    } else {
      coordinates.segment(at, built_[k]->size()) = designs_[k].start(start);
      at += built_[k]->size(), start += batch_.covariates[k].size();
    }
  }
  if (coordinates.array().isNaN().all()) coordinates.resize(0);
  return fitter_.fit(data_, options_);
}

const Estimate& RowWorker::search(std::int64_t group) {
  const int size = batch_.warm_starts ? batch_.start_size() : 0;
  const std::span warm(batch_.warm_starts + group * size, size);
  if (std::ranges::any_of(warm, [](double value) { return !std::isnan(value); })) {
    const Estimate& found = search_from(warm.data());
    const bool is_named = batch_.procedure.method != optimize::Method::automatic;
    if (found.status == Status::converged && (is_named || found.iterations <= kMostWarmIterations))
      return found;
  }
  return search_from(batch_.start.size() > 0 ? batch_.start.data() : nullptr);
}

const Estimate& RowWorker::verdict(Status status, double observations) {
  verdict_.status = status;
  verdict_.observations = observations;
  return verdict_;
}

const Estimate& RowWorker::fit(std::int64_t group, int threads) {
  load(group, threads);
  if (!designs_.empty() || batch_.never_omitted > 0) {
    const double observations = count_rows();
    if (has_forbidden_nan_) return verdict(Status::invalid, observations);
    if (!designs_.empty()) {
      if (observations == 0) return verdict(Status::empty, 0);
      if (const auto status = build_designs(group)) return verdict(*status, observations);
    }
  }
  const Estimate& found = search(group);
  if (found.status == Status::invalid) return verdict(Status::invalid, count_rows());
  // Without smoothness, the curvature says nothing of why a search has stopped.
  const bool is_judged = found.status == Status::unbounded || found.status == Status::unidentified;
  return batch_.is_rough && is_judged && !found.is_constant ? verdict(Status::failed, found.observations)
                                                            : found;
}

void RowWorker::write_hidden(const Estimate& estimate, double* out, std::int64_t stride) {
  for (int i = 0; i < batch_.hidden_count; ++i) {
    out[i * stride] = estimate.parameters[fitter_.likelihood().first_coordinate(i)];
  }
}

std::vector<Levels> RowWorker::find_levels(std::int64_t group) {
  load(group, 1);
  count_rows();
  std::vector<Levels> found;
  for (GroupDesign& design : designs_) {
    design.choose_columns(group, omitted_, 1);
    auto& [kept, factors] = found.emplace_back();
    kept = design.kept();
    for (const std::vector<char>& is_present : design.is_present()) {
      std::vector<int>& codes = factors.emplace_back();
      for (int code = 0; code < std::ssize(is_present); ++code) {
        if (is_present[code]) codes.push_back(code);
      }
    }
  }
  return found;
}

}  // namespace

std::unique_ptr<Worker> RowBatch::worker() const { return std::make_unique<RowWorker>(*this); }

int RowBatch::start_size() const {
  int count = estimator->model.size();
  for (const Covariates& one : covariates) count += one.size() - 1;
  return count;
}

std::vector<std::vector<Levels>> RowBatch::find_forms(std::int32_t* form_of) const {
  RowWorker worker(*this);
  std::vector<std::vector<Levels>> forms;
  std::map<std::vector<Levels>, std::int32_t> positions;
  for (std::int64_t group = 0; group < layout.count(); ++group) {
    if (form_of[group] != 0) continue;
    watch::tick();
    const auto [found, is_new] = positions.try_emplace(worker.find_levels(group), forms.size());
    if (is_new) forms.push_back(found->first);
    form_of[group] = found->second;
  }
  return forms;
}

std::optional<estimate::Procedure> RowBatch::procedure_of(std::int64_t group) const {
  if (group < 0 || group >= layout.count()) throw std::out_of_range("no such group");
  RowWorker worker(*this);
  worker.find_levels(group);
  return worker.narrow() ? std::optional(worker.procedure()) : std::nullopt;
}

}  // namespace wilks::many
