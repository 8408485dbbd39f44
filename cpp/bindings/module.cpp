#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of wilks. Private: its interface changes freely.";
  wilks::bindings::bind_kernels(module);
  wilks::bindings::bind_matrix_kernels(module);
  wilks::bindings::bind_graph(module);
  wilks::bindings::bind_function(module);
  wilks::bindings::bind_design(module);
  wilks::bindings::bind_likelihood(module);
  wilks::bindings::bind_constraints(module);
  wilks::bindings::bind_estimate(module);
  wilks::bindings::bind_subject(module);
  wilks::bindings::bind_maximize(module);
  wilks::bindings::bind_multivariate(module);
  wilks::bindings::bind_service(module.def_submodule("service"));
  wilks::bindings::bind_saving(module.attr("service"));
  wilks::bindings::bind_profile(module.def_submodule("profile"));
  wilks::bindings::bind_covariance(module.def_submodule("covariance"));
  wilks::bindings::bind_hypotheses(module.def_submodule("hypotheses"));
  wilks::bindings::bind_resampling(module.def_submodule("resampling"));
  wilks::bindings::bind_empirical(module.def_submodule("empirical"));
  wilks::bindings::bind_many(module.def_submodule("many"));
  wilks::bindings::bind_replicas(module.def_submodule("replicas"));
  wilks::bindings::bind_partitioned(module.def_submodule("partitioned"));
}
