#pragma once

#include "bindings/bindings.hpp"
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
  py::tuple columns_, held_designs_;
  std::vector<double> settings_;
  engine::Table table_;
  std::vector<const design::Design*> designs_;
};

}  // namespace wilks::bindings
