// A Python function as a black box. Each call takes the GIL, since inference runs without it.
#pragma once

#include <pybind11/numpy.h>

#include <vector>

#include "bindings/bindings.hpp"
#include "likelihood/black_box.hpp"

namespace wilks::bindings {

class Callback final : public likelihood::BlackBox {
 public:
  // `shapes` maps each keyword to the shape of its argument. Calls `f` at the start, to see what it returns.
  Callback(py::object f, py::object gradient, const py::dict& shapes, Vector first, Vector least,
           Vector most);

  double value(const Vector& parameters) override;
  Eigen::Index term_count() const override { return term_count_; }
  void terms(const Vector& parameters, Vector& out) override;
  bool has_gradient() const override { return !gradient_.is_none(); }
  void gradient(const Vector& parameters, Vector& out) override;
  std::string label(int parameter) const override;

 private:
  using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

  struct Argument {
    std::vector<py::ssize_t> shape;
    py::ssize_t first, size;
  };

  void check_gradient();
  py::object call(const py::object& function, const Vector& parameters) const;
  static Doubles as_doubles(py::handle result, const char* source);
  Doubles as_terms(py::handle result) const;

  py::object f_, gradient_;
  py::tuple names_;
  std::vector<Argument> arguments_;
  Eigen::Index term_count_ = 0;
  double start_value_;
};

}  // namespace wilks::bindings
