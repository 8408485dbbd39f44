#pragma once

#include "bindings/callback.hpp"
#include "estimate/maximize.hpp"

namespace wilks::bindings {

// Takes the GIL for each call, since inference runs without it.
class LockingCallback final : public likelihood::BlackBox {
 public:
  explicit LockingCallback(Callback callback) : BlackBox(callback), callback_(std::move(callback)) {}

  double value(const Vector& parameters) override {
    const py::gil_scoped_acquire locked;
    return callback_.value(parameters);
  }
  void terms(const Vector& parameters, Vector& out) override {
    const py::gil_scoped_acquire locked;
    callback_.terms(parameters, out);
  }
  void gradient(const Vector& parameters, Vector& out) override {
    const py::gil_scoped_acquire locked;
    callback_.gradient(parameters, out);
  }
  std::string label(int parameter) const override {
    const py::gil_scoped_acquire locked;
    return callback_.label(parameter);
  }
  Eigen::Index term_count() const override { return callback_.term_count(); }
  bool has_gradient() const override { return callback_.has_gradient(); }

 private:
  Callback callback_;
};

// A Python function that it keeps alive. It must stay on the thread that Python called.
class FunctionSubject final : public estimate::BlackBoxSubject {
 public:
  explicit FunctionSubject(std::unique_ptr<LockingCallback> box)
      : BlackBoxSubject(*box), held_box_(std::move(box)) {}

 private:
  std::unique_ptr<LockingCallback> held_box_;
};

}  // namespace wilks::bindings
