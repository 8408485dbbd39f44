// Random values, the bootstrap and goodness of fit.
#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/design.hpp"
#include "bindings/table.hpp"
#include "bindings/unlocked.hpp"
#include "inference/bootstrap.hpp"
#include "inference/goodness.hpp"
#include "inference/row_resampling.hpp"

namespace wilks::bindings {

using namespace inference;
using estimate::Estimate;
using estimate::Procedure;
using sampling::Sampler;

namespace {

template <class T>
using Contiguous = py::array_t<T, py::array::c_style | py::array::forcecast>;

// It may have no columns.
engine::Table arguments_of(const Sampler& sampler, const py::tuple& columns, std::int64_t rows) {
  engine::Table table = as_table(columns, sampler.columns(), -1, false);
  if (!columns.empty() && table.rows != rows) throw py::value_error("each row needs its parameters");
  table.rows = rows;
  return table;
}

py::array_t<double> draw(const Sampler& sampler, const py::tuple& columns,
                         const std::vector<double>& settings, std::int64_t rows, std::uint64_t seed) {
  const engine::Table table = arguments_of(sampler, columns, rows);
  py::array_t<double> result(rows);
  double* const out = result.mutable_data();
  {
    const Unlocked unlocked;
    sampler.draw(table, settings, seed, 0, out);
  }
  return result;
}

struct HeldStock {
  py::tuple arrays;
  Stock stock;
};

// The designs have `all_rows`, among which `origins` are those of the columns.
HeldStock make_stock(std::shared_ptr<estimate::Estimator> estimator, const py::tuple& columns,
                     std::vector<double> settings, int weights, const py::tuple& designs,
                     std::int64_t all_rows, const std::optional<Contiguous<std::int64_t>>& origins) {
  engine::Table table = as_table(columns, estimator->model.specification().columns, weights, false), whole;
  whole.rows = all_rows;
  if (!designs.empty() && (origins ? origins->size() : all_rows) != table.rows)
    throw py::value_error("each row needs its place in the designs");
  if (origins) table.origins = origins->data();
  return {py::make_tuple(columns, designs, origins),
          {std::move(estimator), table, std::move(settings), as_designs(designs, whole)}};
}

std::unique_ptr<Redrawing> make_redrawing(const HeldStock& held, const Contiguous<double>& shares,
                                          double observations, const Contiguous<std::int64_t>& clusters) {
  return std::make_unique<Redrawing>(held.stock, std::span(shares.data(), shares.size()), observations,
                                     std::vector(clusters.data(), clusters.data() + clusters.size()));
}

std::unique_ptr<Simulation> make_simulation(const HeldStock& held, std::shared_ptr<Sampler> sampler,
                                            const py::tuple& columns, std::vector<double> settings,
                                            const Coarsening& coarsening) {
  return std::make_unique<Simulation>(held.stock, sampler,
                                      arguments_of(*sampler, columns, held.stock.table.rows),
                                      std::move(settings), coarsening);
}

Eigen::VectorXi codes_of(const std::vector<estimate::Status>& statuses) {
  return Eigen::VectorXi::NullaryExpr(std::ssize(statuses), [&](Eigen::Index k) { return int(statuses[k]); });
}

auto refit(const Resampling& resampling, const Estimate& original, const Procedure& procedure,
           const std::vector<int>& angles, const std::vector<const Quantity*>& quantities,
           const Replication& replication) {
  Refits refits = bootstrap(resampling, original, procedure, {angles, quantities}, replication);
  return std::tuple(std::move(refits.estimates), std::move(refits.quantities), std::move(refits.scores),
                    codes_of(refits.statuses));
}

auto remeasure(const Resampling& resampling, const Estimate& original, const Procedure& procedure,
               const std::vector<std::pair<std::vector<int>, std::shared_ptr<Transform>>>& transforms,
               const Replication& replication) {
  NullDistances found =
      null_distances(resampling, original, procedure, {transforms.begin(), transforms.end()}, replication);
  return std::tuple(std::move(found.statistics), codes_of(found.statuses));
}

}  // namespace

void bind_resampling(py::module_ module) {
  using Doubles = std::vector<double>;
  const auto released = py::call_guard<Unlocked>();
  py::class_<Sampler, std::shared_ptr<Sampler>>(module, "Sampler")
      .def(py::init<const graph::Graph&, int, const std::vector<Sampler::Draw>&, graph::Id>(), released)
      .def("draw", &draw);
  py::class_<Replication>(module, "Replication").def(py::init<std::int64_t, std::uint64_t, int>());
  py::class_<HeldStock>(module, "Stock").def(py::init(&make_stock));
  py::class_<Coarsening>(module, "Coarsening").def(py::init<Doubles, Doubles, Doubles>());
  py::class_<Resampling>(module, "Resampling");
  py::class_<Redrawing, Resampling>(module, "Redrawing")
      .def(py::init(&make_redrawing), py::keep_alive<1, 2>());
  py::class_<Simulation, Resampling>(module, "Simulation")
      .def(py::init(&make_simulation), py::keep_alive<1, 2>(), py::keep_alive<1, 4>());
  py::class_<Transform, std::shared_ptr<Transform>>(module, "Transform")
      .def(py::init<std::shared_ptr<estimate::Estimator>, const graph::Graph&,
                    const std::vector<graph::Id>&>(),
           released);

  module.def("bootstrap", &refit, released);
  module.def("distances", &distances, released);
  module.def("null_distances", &remeasure, released);
}

}  // namespace wilks::bindings
