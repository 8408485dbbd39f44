#include "inference/covariance.hpp"

#include <pybind11/eigen/matrix.h>
#include <pybind11/native_enum.h>

#include "bindings/subject.hpp"
#include "bindings/unlocked.hpp"
#include "inference/bias.hpp"
#include "likelihood/cluster_sums.hpp"

namespace wilks::bindings {

using namespace estimate;
using inference::Covariance;

void bind_covariance(py::module_ module) {
  py::register_exception<likelihood::BadClusters>(module, "BadClusters", PyExc_ValueError);
  py::native_enum<Covariance>(module, "Kind", "enum.Enum")
      .value("observed", Covariance::observed)
      .value("expected", Covariance::expected)
      .value("opg", Covariance::outer_product)
      .value("sandwich", Covariance::sandwich)
      .value("clustered", Covariance::clustered)
      .finalize();
  module.def("with_covariance",
             [](Subject& subject, const Estimate& estimate, const Procedure& procedure, Covariance kind,
                const py::array_t<std::int64_t, py::array::c_style>& keys) {
               const std::span clusters(keys.data(), keys.size());
               const Unlocked unlocked;
               return inference::with_covariance(subject, estimate, procedure, kind, clusters);
             });
  module.def("cox_snell_bias", [](RowSubject& subject, const Estimate& estimate, const Procedure& procedure) {
    const Unlocked unlocked;
    return inference::cox_snell_bias(subject, estimate, procedure);
  });
}

}  // namespace wilks::bindings
