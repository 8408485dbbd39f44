// Direct calls of the matrix kernels, for the tests.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "bindings/bindings.hpp"
#include "kernels/kernels.hpp"

namespace wilks::bindings {
namespace {

using Array = py::array_t<double, py::array::f_style | py::array::forcecast>;

// Columns at every alignment, with NaN in their padding.
class TestBlock {
 public:
  TestBlock(py::ssize_t rows, py::ssize_t count)
      : rows_(static_cast<int>(rows)), storage_(count * kStride, std::numeric_limits<double>::quiet_NaN()) {
    if (rows > kernels::kMaxMatrixRows) throw py::value_error("a block has too many rows");
    for (py::ssize_t j = 0; j < count; ++j) pointers_.push_back(storage_.data() + j * kStride);
  }
  explicit TestBlock(const Array& matrix) : TestBlock(matrix.shape(0), matrix.shape(1)) {
    for (int j = 0; j < columns().count; ++j) std::copy_n(matrix.data() + j * rows_, rows_, pointers_[j]);
  }

  int rows() const { return rows_; }
  double* const* pointers() { return pointers_.data(); }
  kernels::Columns columns() const { return {pointers_.data(), static_cast<int>(pointers_.size())}; }
  Array to_array() const {
    Array matrix({rows_, columns().count});
    for (int j = 0; j < columns().count; ++j) {
      std::copy_n(pointers_[j], rows_, matrix.mutable_data() + j * rows_);
    }
    return matrix;
  }

 private:
  static constexpr int kStride = kernels::kMaxMatrixRows + 1;
  int rows_;
  std::vector<double> storage_;
  std::vector<double*> pointers_;
};

void require(bool condition) {
  if (!condition) throw py::value_error("the operands do not fit together");
}

Array pack_kernel(const py::array& matrix, const std::optional<Array>& centres) {
  const bool single = py::isinstance<py::array_t<float>>(matrix);
  require((single || py::isinstance<py::array_t<double>>(matrix)) &&
          (!centres || centres->size() == matrix.shape(1)));
  TestBlock out(matrix.shape(0), matrix.shape(1));
  const kernels::StridedMatrix from{static_cast<const char*>(matrix.data()), matrix.strides(0),
                                    matrix.strides(1), out.columns().count, single};
  kernels::matrix_kernels().pack(out.pointers(), from, centres ? centres->data() : nullptr, out.rows());
  return out.to_array();
}

// Adds to a matrix of ones; without `b`, by the symmetric kernel. The weights are a matrix of one column.
Array cross_product_kernel(const Array& a, const std::optional<Array>& b, const std::optional<Array>& w) {
  const TestBlock left(a), right(b.value_or(a)), weights(w.value_or(a));
  require(right.rows() == left.rows() && weights.rows() == left.rows() && weights.columns().count > 0);
  Array out({left.columns().count, right.columns().count});
  std::fill_n(out.mutable_data(), out.size(), 1.0);
  const double* weight = w ? weights.columns().data[0] : nullptr;
  if (b) {
    kernels::matrix_kernels().add_cross_product(out.mutable_data(), out.shape(0), left.columns(),
                                                right.columns(), weight, left.rows());
  } else {
    kernels::matrix_kernels().add_gram(out.mutable_data(), out.shape(0), left.columns(), weight, left.rows());
  }
  return out;
}

Array multiply_kernel(const Array& a, const Array& m, const std::string& shape) {
  using kernels::Shape;
  require(a.shape(1) == m.shape(0));
  TestBlock out(a.shape(0), m.shape(1));
  kernels::matrix_kernels().multiply(out.pointers(), out.columns().count, TestBlock(a).columns(), m.data(),
                                     m.shape(0),
                                     shape == "upper"   ? Shape::upper
                                     : shape == "lower" ? Shape::lower
                                                        : Shape::full,
                                     out.rows());
  return out.to_array();
}

}  // namespace

void bind_matrix_kernels(py::module_& module) {
  module.def("pack_kernel", &pack_kernel);
  module.def("cross_product_kernel", &cross_product_kernel);
  module.def("multiply_kernel", &multiply_kernel);
}

}  // namespace wilks::bindings
