#pragma once

#include "bindings/bindings.hpp"

namespace wilks::bindings {

// The scope of any long call: the GIL is released.
class Unlocked {
  py::gil_scoped_release released_;

 public:
  Unlocked() {}
};

}  // namespace wilks::bindings
