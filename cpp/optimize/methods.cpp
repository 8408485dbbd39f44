#include "optimize/methods.hpp"

#include <stdexcept>

namespace wilks::optimize {

Stop iterate(Method, Objective&, Search&, const Observer&) {
  throw std::invalid_argument("only Newton's method is available");
}

}  // namespace wilks::optimize
