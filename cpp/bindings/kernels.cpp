// Direct calls of single kernels, for the tests.
#include "kernels/kernels.hpp"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <vector>

#include "bindings/bindings.hpp"

namespace wilks::bindings {
namespace {

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Buffer = std::vector<double>;
constexpr int kMaxOperands = 3;

// Padded copies of arrays and single numbers. Padding and missing operands are NaN.
class Operands {
 public:
  explicit Operands(const std::vector<Array>& arrays) {
    if (arrays.empty() || arrays.size() > kMaxOperands)
      throw py::value_error("a kernel takes 1 to 3 operands");
    for (const Array& array : arrays) {
      if (array.ndim() == 0) continue;
      if (array.ndim() > 1 || (!single_ && array.size() != rows_) || array.size() > 1 << 30) {
        throw py::value_error("operands must be numbers or vectors of one length, at most 2^30");
      }
      single_ = false;
      rows_ = static_cast<int>(array.size());
    }
    for (std::size_t k = 0; k < kMaxOperands; ++k) {
      buffers_[k] = new_buffer();
      pointers_[k] = buffers_[k].data();
      if (k < arrays.size()) std::copy_n(arrays[k].data(), arrays[k].size(), buffers_[k].begin());
      if (k < arrays.size() && arrays[k].ndim() == 0) scalars_ |= 1u << k;
    }
  }

  const double* const* pointers() const { return pointers_.data(); }
  unsigned scalars() const { return scalars_; }
  int rows() const { return rows_; }
  Buffer new_buffer() const {
    return Buffer(rows_ + kernels::kPadding, std::numeric_limits<double>::quiet_NaN());
  }
  Array to_array(const Buffer& buffer) const { return Array(rows_, buffer.data()); }

 private:
  std::array<Buffer, kMaxOperands> buffers_;
  std::array<const double*, kMaxOperands> pointers_;
  unsigned scalars_ = 0;
  bool single_ = true;
  int rows_ = 1;
};

Array map_kernel(const std::string& name, const std::vector<Array>& arrays) {
  const Operands operands(arrays);
  const double* const* in = operands.pointers();
  Buffer out = operands.new_buffer();
  kernels::find_map(name).by_scalars[operands.scalars()](out.data(), in[0], in[1], in[2], operands.rows());
  return operands.to_array(out);
}

// The orders of every partial derivative up to a total order, with zeros for the missing arguments.
std::vector<std::array<int, kMaxOperands>> partials(std::size_t arity, int order) {
  std::vector<std::array<int, kMaxOperands>> all;
  for (int k = 0; k <= (arity > 2 ? order : 0); ++k) {
    for (int j = 0; j <= (arity > 1 ? order - k : 0); ++j) {
      for (int i = 0; i <= order - j - k; ++i) all.push_back({i, j, k});
    }
  }
  return all;
}

py::dict jet_kernel(const std::string& name, const std::vector<Array>& arrays, int order) {
  const Operands operands(arrays);
  const int highest = arrays.size() == 1 ? kernels::kMaxUnaryJetOrder : kernels::kMaxJetOrder;
  if (order < 0 || order > highest) throw py::value_error("order must be 0 to " + std::to_string(highest));

  const auto wanted = partials(arrays.size(), order);
  std::vector<Buffer> buffers(wanted.size(), operands.new_buffer());
  std::array<double*, kernels::kJetOutputs> out{};
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    out[kernels::jet_output(wanted[k][0], wanted[k][1], wanted[k][2])] = buffers[k].data();
  }
  kernels::find_jet(name)(out.data(), operands.pointers(), operands.scalars(), order, operands.rows());

  py::dict result;
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    const std::vector<int> orders(wanted[k].begin(), wanted[k].begin() + arrays.size());
    result[py::tuple(py::cast(orders))] = operands.to_array(buffers[k]);
  }
  return result;
}

// Reads the caller's own memory, so that tests control the alignment and what follows the last row.
double reduce_kernel(const std::string& name, const std::vector<Array>& arrays) {
  const Operands operands(arrays);
  if (operands.scalars() != 0 || operands.rows() == 0) throw py::value_error("a reduction needs rows");
  const auto column = [&](std::size_t k) {
    return k < arrays.size() ? arrays[k].data() : operands.pointers()[k];
  };
  return kernels::find_reduce(name)(column(0), column(1), column(2), operands.rows());
}

}  // namespace

void bind_kernels(py::module_& module) {
  kernels::instruction_set();  // a bad WILKS_ISA fails the import
  module.def("instruction_set", &kernels::instruction_set);
  module.def("map_kernel", &map_kernel, py::arg("name"), py::arg("operands"));
  module.def("jet_kernel", &jet_kernel, py::arg("name"), py::arg("operands"), py::arg("order"));
  module.def("reduce_kernel", &reduce_kernel, py::arg("name"), py::arg("operands"));
}

}  // namespace wilks::bindings
