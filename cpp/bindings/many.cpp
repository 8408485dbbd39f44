#include "bindings/many.hpp"

#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/table.hpp"
#include "bindings/unlocked.hpp"
#include "many/grouping.hpp"
#include "many/intervals.hpp"
#include "many/row_batch.hpp"

namespace wilks::bindings {

using namespace many;

namespace {

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

Strided as_strided(const py::array& array, const Layout& layout) {
  if (array.ndim() == 0 || array.shape(0) != layout.field_rows() ||
      (array.ndim() > 1 &&
       !std::ranges::equal(std::span(array.shape() + 1, array.ndim() - 1), layout.shape()))) {
    throw py::value_error("an array does not have the shape of the groups");
  }
  Strided strided{static_cast<const char*>(array.data()),
                  array.strides(0),
                  {array.strides() + 1, array.strides() + array.ndim()}};
  if (std::ranges::count(strided.group_strides, 0) == array.ndim() - 1) strided.group_strides.clear();
  return strided;
}

Grouping survey(const py::array& keys, int threads) {
  const engine::Table table = as_table(py::make_tuple(keys), 1, -1, false);
  if (table.columns[0].type > engine::Type::u64)
    throw py::type_error("the core cannot sort keys of this type");
  const Unlocked unlocked;
  return {table.columns[0], table.rows, threads};
}

// Runs a method that fills one array and returns another.
py::array fill(const Grouping& grouping, decltype(&Grouping::rank) method, Contiguous<std::uint32_t>& array) {
  std::uint32_t* const out = array.mutable_data();
  const std::vector<std::int64_t> rows = [&] {
    const Unlocked unlocked;
    return (grouping.*method)(out);
  }();
  return py::array(std::ssize(rows), rows.data());
}

py::tuple group_rows(const py::array& keys, int threads) {
  const Grouping grouping = survey(keys, threads);
  Contiguous<std::uint32_t> order(grouping.is_sorted() ? 0 : keys.size());
  const py::array starts = fill(grouping, &Grouping::arrange, order);
  return py::make_tuple(starts, grouping.is_sorted() ? py::object(py::none()) : order);
}

py::tuple rank_keys(const py::array& keys, int threads) {
  Contiguous<std::uint32_t> codes(keys.size());
  const py::array examples = fill(survey(keys, threads), &Grouping::rank, codes);
  return py::make_tuple(codes, examples);
}

Layout ragged(const Contiguous<std::int64_t>& starts, const std::optional<Contiguous<std::uint32_t>>& order) {
  return {starts.size() - 1, starts.data(), order ? order->data() : nullptr};
}

// From the fields of a `Design` in Python.
Covariates as_covariates(const py::handle& design, const Layout& layout) {
  Covariates result;
  for (const py::handle pair : design.attr("dense")) result.dense.push_back(as_field(pair, layout));
  result.dense_places = design.attr("dense_places").cast<std::vector<int>>();
  if (const py::object sparse = design.attr("sparse"); !sparse.is_none()) {
    const py::object values = sparse.attr("values");
    result.sparse = {as_field(sparse.attr("firsts"), layout), as_field(sparse.attr("lasts"), layout),
                     static_cast<const std::int32_t*>(py::array(sparse.attr("indices")).data()),
                     values.is_none() ? nullptr : static_cast<const double*>(py::array(values).data()),
                     sparse.attr("places").cast<std::vector<int>>()};
  }
  for (const auto& [codes, levels] : design.attr("factors").cast<std::vector<std::pair<py::object, int>>>()) {
    result.factors.push_back({as_field(codes, layout), levels});
  }
  for (const py::handle of_column : design.attr("indicators")) {
    std::vector<Indicator>& indicators = result.indicators.emplace_back();
    for (const py::handle fields : of_column) {
      const auto [factor, code, is_contrast] = fields.cast<std::tuple<int, int, bool>>();
      indicators.push_back({factor, code, is_contrast});
    }
  }
  result.basis = design::Basis(design.attr("basis").cast<int>());
  result.precision = design.attr("precision").cast<double>();
  result.slope_start = design.attr("slope_start").cast<double>();
  return result;
}

std::unique_ptr<RowBatch> make_row_batch(const Layout& layout, int size, const estimate::Procedure& procedure,
                                         std::shared_ptr<estimate::Estimator> estimator,
                                         const py::list& columns, const py::list& designs,
                                         std::vector<double> settings, int weights, bool omit_missing,
                                         int never_omitted, bool is_rough, bool hides_parameters,
                                         const std::optional<Vector>& start,
                                         const std::optional<Contiguous<double>>& warm_starts) {
  auto batch = std::make_unique<RowBatch>(layout, size, procedure);
  for (const py::handle pair : columns) batch->columns.push_back(as_field(pair, layout));
  for (const py::handle design : designs) batch->covariates.push_back(as_covariates(design, layout));
  batch->hidden_count = hides_parameters ? estimator->model.size() : 0;
  batch->estimator = std::move(estimator);
  batch->settings = std::move(settings);
  batch->weights = weights;
  batch->omit_missing = omit_missing;
  batch->never_omitted = never_omitted;
  batch->is_rough = is_rough;
  batch->start = start.value_or(Vector());
  batch->warm_starts = warm_starts ? warm_starts->data() : nullptr;
  if (std::ssize(batch->columns) != batch->estimator->model.specification().columns ||
      (start && start->size() != batch->start_size()) ||
      (warm_starts && warm_starts->size() != batch->start_size() * layout.count())) {
    throw py::value_error("the model was compiled for other columns or parameters");
  }
  return batch;
}

py::tuple fit(const Batch& batch, int threads) {
  const py::ssize_t count = batch.layout.count(), size = batch.size;
  Contiguous<double> estimates({size, count}), errors({size, count});
  Contiguous<double> hidden({py::ssize_t{batch.hidden_count}, count}), loglik(count), observations(count);
  Contiguous<std::uint8_t> status(count);
  const Results out{estimates.mutable_data(), errors.mutable_data(),       hidden.mutable_data(),
                    loglik.mutable_data(),    observations.mutable_data(), status.mutable_data()};
  {
    const Unlocked unlocked;
    fit_all(batch, threads, out);
  }
  return py::make_tuple(estimates, errors, hidden, loglik, observations, status);
}

using Forms = decltype(Questions::forms);
using Before = std::array<Contiguous<double>, 3>;  // the log-likelihoods, estimates and errors

// Checks that each output has so many rows for each quantity.
Questions as_questions(const Batch& batch, Forms forms, const Contiguous<std::int32_t>& form_of,
                       const Before& before, py::ssize_t rows, const py::array& first,
                       const py::array& second) {
  const std::int64_t count = batch.layout.count();
  const auto& [loglik, estimates, errors] = before;
  const auto fits = [&](const auto& form) { return rows * std::ssize(form) * count == first.size(); };
  const auto is_known = [&](std::int32_t form) { return form < std::ssize(forms); };
  if (form_of.size() != count || loglik.size() != count || estimates.size() != batch.size * count ||
      errors.size() != estimates.size() || first.size() != second.size() ||
      !std::ranges::all_of(forms, fits) || !std::all_of(form_of.data(), form_of.data() + count, is_known)) {
    throw py::value_error("an array does not have the shape of the groups");
  }
  return {std::move(forms), form_of.data(), loglik.data(), estimates.data(), errors.data()};
}

bool measure(const Batch& batch, int threads, Forms forms, const Contiguous<std::int32_t>& form_of,
             const Before& before, Contiguous<double> values, Contiguous<double> errors) {
  const Questions questions = as_questions(batch, std::move(forms), form_of, before, 1, values, errors);
  const Unlocked unlocked;
  return measure_all(batch, threads, questions, values.mutable_data(), errors.mutable_data());
}

bool profile(const Batch& batch, int threads, Forms forms, const Contiguous<std::int32_t>& form_of,
             const Before& before, double drop, const std::vector<int>& directions, Contiguous<double> ends,
             Contiguous<std::uint8_t> reaches) {
  const Questions questions =
      as_questions(batch, std::move(forms), form_of, before, std::ssize(directions), ends, reaches);
  const Unlocked unlocked;
  return profile_all(batch, threads, questions, drop, directions, ends.mutable_data(),
                     reaches.mutable_data());
}

std::vector<std::vector<Levels>> find_forms(const RowBatch& batch, Contiguous<std::int32_t> form_of) {
  if (form_of.size() != batch.layout.count()) throw py::value_error("each group needs a form");
  const Unlocked unlocked;
  return batch.find_forms(form_of.mutable_data());
}

}  // namespace

Field as_field(const py::handle& pair, const Layout& layout) {
  const auto [values, mask] = pair.cast<std::pair<py::array, std::optional<py::array>>>();
  const engine::Table empty = as_table(py::make_tuple(py::array(values.dtype(), 0)), 1, -1, false);
  Field field{as_strided(values, layout), empty.columns[0].type, static_cast<int>(values.itemsize()), {}};
  if (mask) field.mask = as_strided(*mask, layout);
  return field;
}

void bind_many(py::module_ module) {
  module.def("group_rows", &group_rows);
  module.def("rank_keys", &rank_keys);
  module.def("is_as_before", &is_as_before);

  py::class_<Layout>(module, "Layout")
      .def_static("grid", [](std::vector<std::int64_t> shape,
                             std::int64_t rows) { return Layout(std::move(shape), rows); })
      .def_static("ragged", &ragged, py::arg().noconvert(), py::arg().noconvert(), py::keep_alive<0, 1>(),
                  py::keep_alive<0, 2>());

  py::class_<Batch>(module, "Batch").def("fit", &fit).def("measure", &measure).def("profile", &profile);

  py::class_<RowBatch, Batch>(module, "RowBatch")
      .def(py::init(&make_row_batch), py::arg("layout"), py::arg("size"), py::arg("procedure"),
           py::arg("estimator"), py::arg("columns"), py::arg("designs"), py::arg("settings"),
           py::arg("weights"), py::arg("omit_missing"), py::arg("never_omitted"), py::arg("is_rough"),
           py::arg("hides_parameters"), py::arg("start"), py::arg("warm_starts").noconvert(),
           py::keep_alive<1, 2>(), py::keep_alive<1, 6>(), py::keep_alive<1, 7>(), py::keep_alive<1, 15>())
      .def("find_forms", &find_forms)
      .def("procedure_of", &RowBatch::procedure_of, py::call_guard<Unlocked>());
}

}  // namespace wilks::bindings
