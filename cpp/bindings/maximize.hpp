#pragma once

#include "bindings/callback.hpp"
#include "estimate/maximize.hpp"

namespace wilks::bindings {

// A Python function that it keeps alive. It must stay on the thread that Python called.
class FunctionSubject final : public estimate::BlackBoxSubject {
 public:
  explicit FunctionSubject(std::unique_ptr<Callback> box)
      : BlackBoxSubject(*box), held_box_(std::move(box)) {}

 private:
  std::unique_ptr<Callback> held_box_;
};

}  // namespace wilks::bindings
