// A compiled model with the smaller models that it tends to at its limits.
#pragma once

#include <memory>
#include <vector>

#include "likelihood/row_model.hpp"

namespace wilks::estimate {

struct Estimator {
  Estimator(likelihood::Specification specification, std::vector<std::shared_ptr<Estimator>> its_limits)
      : model(std::move(specification), false), limits(std::move(its_limits)) {}

  const likelihood::RowModel model;
  // They read the same columns and settings, and report the same estimates.
  const std::vector<std::shared_ptr<Estimator>> limits;
};

}  // namespace wilks::estimate
