#include "bindings/table.hpp"

#include <pybind11/numpy.h>

#include <bit>

namespace wilks::bindings {
namespace {

engine::Type type_of(const py::dtype& dtype) {
  using engine::Type;
  const auto bytes = static_cast<unsigned>(dtype.itemsize());
  const auto sized = [&](Type one_byte) {
    return Type(static_cast<int>(one_byte) + std::countr_zero(bytes));
  };
  if (dtype.byteorder() == '=' || dtype.byteorder() == '|') {
    if (dtype.kind() == 'f' && (bytes == 8 || bytes == 4)) return bytes == 8 ? Type::f64 : Type::f32;
    if (dtype.kind() == 'i') return sized(Type::i8);
    if (dtype.kind() == 'u' || dtype.kind() == 'b') return sized(Type::u8);
  }
  throw py::type_error("the core cannot read a column of this type");
}

}  // namespace

engine::Table as_table(const py::sequence& columns, int expected_columns, int weights, bool omit_missing) {
  engine::Table table{.columns = {}, .weights = weights, .omit_missing = omit_missing};
  for (const py::handle column : columns) {
    if (!py::isinstance<py::array>(column)) throw py::type_error("columns must be NumPy arrays");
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
