#include "bindings/table.hpp"

#include <pybind11/numpy.h>

#include <bit>

#include "engine/remote.hpp"

namespace wilks::bindings {
namespace {

engine::Type native_type_of(const py::dtype& dtype) {
  using engine::Type;
  const auto bytes = static_cast<unsigned>(dtype.itemsize());
  const auto sized = [&](Type one_byte) {
    return Type(static_cast<int>(one_byte) + std::countr_zero(bytes));
  };
  if (dtype.kind() == 'f')
    return bytes == 8 ? Type::f64 : bytes == 4 ? Type::f32 : bytes == 2 ? Type::f16 : Type::wide;
  if (dtype.kind() == 'i') return sized(Type::i8);
  if (dtype.kind() == 'u' || dtype.kind() == 'b') return sized(Type::u8);
  throw py::type_error("the core cannot read a column of this type");
}

engine::Type type_of(const py::dtype& dtype) {
  const bool is_swapped = dtype.byteorder() == (std::endian::native == std::endian::little ? '>' : '<');
  return is_swapped ? in_other_byte_order(native_type_of(dtype)) : native_type_of(dtype);
}

}  // namespace

engine::Table as_table(const py::sequence& columns, int expected_columns, int weights, bool omit_missing) {
  engine::Table table{.columns = {}, .weights = weights, .omit_missing = omit_missing};
  for (const py::handle column : columns) {
    if (!py::isinstance<py::array>(column)) {
      if (py::hasattr(column, "is_remote") && !py::hasattr(columns, "remote")) engine::refuse_rows();
      if (!py::hasattr(columns, "remote")) throw py::type_error("columns must be NumPy arrays");
      table.remote = columns.attr("remote").cast<engine::Remote*>();
      table.rows = py::len(column);
      table.columns.push_back({nullptr, 0, engine::Type::remote});
      continue;
    }
    const auto array = py::reinterpret_borrow<py::array>(column);
    if (array.ndim() != 1 || (!table.columns.empty() && array.shape(0) != table.rows)) {
      throw py::value_error("columns must be vectors of one length");
    }
    table.rows = array.shape(0);
    table.columns.push_back(
        {static_cast<const char*>(array.data()), array.strides(0), type_of(array.dtype())});
  }
  if (std::ssize(table.columns) != expected_columns || weights >= expected_columns) {
    throw py::value_error("the model was compiled for other columns");
  }
  return table;
}

}  // namespace wilks::bindings
