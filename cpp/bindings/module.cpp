#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of wilks. Private: its interface changes freely.";
  wilks::bindings::bind_kernels(module);
}
