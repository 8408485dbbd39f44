#include "bindings/design.hpp"

#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/table.hpp"
#include "bindings/unlocked.hpp"
#include "design/whiten.hpp"

namespace wilks::bindings {

using design::Design;
using design::Vector;

namespace {

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

struct Sparse {
  Contiguous<std::int64_t> starts;
  Contiguous<std::int32_t> indices;
  std::optional<Contiguous<double>> values;
};

// A design that keeps its arrays alive.
struct HeldDesign {
  std::vector<py::array> panels;
  std::optional<Sparse> sparse;
  Design design;
};

kernels::StridedMatrix as_panel(const py::array& array, std::int64_t rows) {
  const bool single = array.dtype().equal(py::dtype::of<float>());
  if (array.ndim() != 2 || array.shape(0) != rows ||
      !(single || array.dtype().equal(py::dtype::of<double>()))) {
    throw py::value_error("a panel must be a matrix of floats with the design's rows");
  }
  return {static_cast<const char*>(array.data()), array.strides(0), array.strides(1),
          static_cast<int>(array.shape(1)), single};
}

// A user's sparse matrix may have been put together by hand.
design::SparseRows as_sparse_rows(const Sparse& sparse, std::int64_t rows, std::size_t columns) {
  design::SparseRows result{sparse.starts.data(), sparse.indices.data(),
                            sparse.values ? sparse.values->data() : nullptr, true};
  bool is_sound = sparse.starts.size() == rows + 1 && result.starts[0] == 0 &&
                  result.starts[rows] <= sparse.indices.size() &&
                  (!sparse.values || sparse.values->size() == sparse.indices.size());
  for (std::int64_t row = 0; is_sound && row < rows; ++row) {
    is_sound = result.starts[row] <= result.starts[row + 1];
    result.one_per_row &= result.starts[row + 1] - result.starts[row] <= 1;
  }
  for (std::int64_t entry = 0; is_sound && entry < result.starts[rows]; ++entry) {
    is_sound = static_cast<std::size_t>(result.indices[entry]) < columns;
  }
  if (!is_sound) throw py::value_error("the sparse matrix is malformed: its indices do not fit its shape");
  return result;
}

HeldDesign make_design(std::int64_t rows, std::vector<py::array> arrays, const std::vector<int>& dense_places,
                       std::optional<Sparse> sparse, const std::vector<int>& sparse_places) {
  std::vector<kernels::StridedMatrix> panels;
  std::size_t dense = 0;
  for (const py::array& array : arrays) dense += panels.emplace_back(as_panel(array, rows)).columns;
  if (dense != dense_places.size() || sparse.has_value() == sparse_places.empty()) {
    throw py::value_error("each column needs a place");
  }
  Design design(rows, panels, dense_places,
                sparse ? as_sparse_rows(*sparse, rows, sparse_places.size()) : design::SparseRows(),
                sparse_places);
  return {std::move(arrays), std::move(sparse), std::move(design)};
}

const Design& for_table(const Design& design, const engine::Table& table) {
  if (design.rows != table.rows && !table.remote)
    throw py::value_error("the design has other rows than the table");
  return design;
}

const Vector& checked(const HeldDesign& held, const Vector& values) {
  if (values.size() != held.design.size()) throw py::value_error("wrong number of coefficients");
  return values;
}

}  // namespace

std::vector<const Design*> as_designs(const py::tuple& designs, const engine::Table& table) {
  std::vector<const Design*> result;
  for (const py::handle held : designs)
    result.push_back(&for_table(held.cast<const HeldDesign&>().design, table));
  return result;
}

void bind_design(py::module_& module) {
  py::class_<Sparse>(module, "SparseRows")
      .def(py::init<decltype(Sparse::starts), decltype(Sparse::indices), decltype(Sparse::values)>());

  py::class_<HeldDesign>(module, "Design")
      .def(py::init(&make_design))
      .def("choose_coordinates",
           [](HeldDesign& held, const py::tuple& columns, int weights, bool omit_missing, int threads,
              int basis, double precision) {
             const engine::Table table = as_table(columns, columns.size(), weights, omit_missing);
             for_table(held.design, table);
             const Unlocked unlocked;
             design::choose_coordinates(held.design, table, design::Basis(basis), precision, threads);
           })
      .def_property_readonly("is_finite", [](const HeldDesign& held) { return held.design.is_finite; })
      .def_property_readonly("collinear", [](const HeldDesign& held) { return held.design.collinear; })
      .def_property_readonly("intercept",
                             [](const HeldDesign& held) { return held.design.intercept_place(); })
      .def("coordinates", [](const HeldDesign& held,
                             const Vector& given) { return held.design.coordinates(checked(held, given)); })
      .def("coefficients",
           [](const HeldDesign& held, const Vector& x) {
             Vector result(x.size());
             held.design.coefficients(checked(held, x).data(), result.data());
             return result;
           })
      .def("influence", [](const HeldDesign& held, const Vector& direction) {
        return held.design.influence(checked(held, direction).data());
      });
}

}  // namespace wilks::bindings
