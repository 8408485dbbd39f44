#pragma once

#include <memory>

#include "optimize/methods.hpp"

namespace wilks::estimate {

class Constraints;

// What the user asks of a search, whatever the likelihood.
struct Procedure {
  optimize::Method method = optimize::Method::automatic;
  std::shared_ptr<const Constraints> constraints = nullptr;  // on the reported estimates
};

}  // namespace wilks::estimate
