#pragma once

#include "bindings/held_data.hpp"
#include "estimate/fitter.hpp"

namespace wilks::bindings {

// A row model on data that it keeps alive.
class RowSubject final : public estimate::Fitter {
 public:
  RowSubject(std::shared_ptr<estimate::Estimator> estimator, const py::tuple& columns,
             std::vector<double> settings, int weights, bool omit_missing, int threads,
             const py::tuple& designs);

 private:
  std::shared_ptr<estimate::Estimator> held_estimator_;
  HeldData held_;
};

}  // namespace wilks::bindings
