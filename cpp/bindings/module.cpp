#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of wilks. Private: its interface changes freely.";
  wilks::bindings::bind_kernels(module);
  wilks::bindings::bind_graph(module);
  wilks::bindings::bind_function(module);
  wilks::bindings::bind_likelihood(module);
  wilks::bindings::bind_constraints(module);
  wilks::bindings::bind_estimate(module);
  wilks::bindings::bind_maximize(module);
  wilks::bindings::bind_multivariate(module);
}
