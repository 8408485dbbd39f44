// Multivariate models and functions on many samples: replicates and groups.
#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "bindings/many.hpp"
#include "bindings/maximize.hpp"
#include "bindings/table.hpp"
#include "inference/sample_resampling.hpp"
#include "many/sample_batch.hpp"

namespace wilks::bindings {

using namespace inference;
using multivariate::Model;
using multivariate::Result;
using optimize::Vector;

namespace {

using Replicas = std::unique_ptr<Resampling>;
template <class T>
using Contiguous = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::vector<T> copy_of(const Contiguous<T>& array) {
  return {array.data(), array.data() + array.size()};
}

Replicas redraw_terms(FunctionSubject& subject, const Reweighting& reweighting) {
  return std::make_unique<BlackBoxRedrawing>(subject.box(), reweighting);
}

Replicas redraw_rows(const Model& model, const Result& original, const py::tuple& columns,
                     const Reweighting& reweighting) {
  const engine::Table table = as_table(columns, static_cast<int>(columns.size()), -1, false);
  return std::make_unique<SampleResampling>(model, original, table, reweighting);
}

Replicas simulate_elliptical(const Model& model, const Result& original, double df, const Vector& centre,
                             const optimize::Matrix& factor, std::int64_t rows,
                             const Contiguous<std::int64_t>& missing) {
  return std::make_unique<SampleResampling>(model, original, centre.size(),
                                            elliptical_rows({df, centre, factor}, rows, copy_of(missing)));
}

Replicas simulate_dirichlet(const Model& model, const Result& original, const Vector& alpha,
                            std::int64_t rows) {
  return std::make_unique<SampleResampling>(model, original, alpha.size(), dirichlet_rows(alpha, rows));
}

Replicas simulate_counts(const Model& model, const Result& original, const std::vector<double>& p,
                         double trials) {
  return std::make_unique<SampleResampling>(model, original, p.size(), pooled_counts(p, trials));
}

std::unique_ptr<many::Batch> make_batch(const many::Layout& layout, int size,
                                        const estimate::Procedure& procedure, const Model& model,
                                        const py::list& columns, bool has_weights, bool omit_missing,
                                        double trials, const std::optional<Contiguous<double>>& warm_starts) {
  auto batch = std::make_unique<many::SampleBatch>(layout, size, procedure);
  for (const py::handle pair : columns) batch->columns.push_back(as_field(pair, layout));
  batch->model = model;
  batch->has_weights = has_weights;
  batch->omit_missing = omit_missing;
  batch->trials = trials;
  batch->warm_starts = warm_starts ? warm_starts->data() : nullptr;
  if (warm_starts && warm_starts->size() != size * layout.count())
    throw py::value_error("each group needs a start");
  return batch;
}

}  // namespace

void bind_replicas(py::module_ module) {
  py::class_<Reweighting>(module, "Reweighting")
      .def(py::init([](const Contiguous<double>& frequencies, const Contiguous<std::int64_t>& clusters) {
        return Reweighting(copy_of(frequencies), copy_of(clusters));
      }));
  module.def("redraw_terms", &redraw_terms, py::keep_alive<0, 1>());
  module.def("redraw_rows", &redraw_rows, py::keep_alive<0, 3>());
  module.def("simulate_elliptical", &simulate_elliptical);
  module.def("simulate_dirichlet", &simulate_dirichlet);
  module.def("simulate_counts", &simulate_counts);
  module.def("batch", &make_batch, py::keep_alive<0, 1>(), py::keep_alive<0, 5>(), py::keep_alive<0, 9>());
}

}  // namespace wilks::bindings
