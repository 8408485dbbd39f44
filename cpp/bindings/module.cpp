#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of wilks. Private: its interface changes freely.";
  wilks::bindings::bind_kernels(module);
  wilks::bindings::bind_graph(module);
  wilks::bindings::bind_function(module);
  wilks::bindings::bind_likelihood(module);
  wilks::bindings::bind_constraints(module);
  wilks::bindings::bind_estimate(module);
  wilks::bindings::bind_subject(module);
  wilks::bindings::bind_maximize(module);
  wilks::bindings::bind_multivariate(module);
  wilks::bindings::bind_service(module);
  wilks::bindings::bind_profile(module);
  wilks::bindings::bind_covariance(module);
  wilks::bindings::bind_hypotheses(module);
  wilks::bindings::bind_resampling(module);
  wilks::bindings::bind_empirical(module);
  wilks::bindings::bind_many(module);
  wilks::bindings::bind_partitioned(module);
}
