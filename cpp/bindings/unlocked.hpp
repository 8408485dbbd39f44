#pragma once

#include "bindings/bindings.hpp"
#include "watch/watch.hpp"

namespace wilks::bindings {

struct Meter;

// The scope of any long call. The GIL is released, Ctrl-C ends the call at its next checkpoint, and its
// counts go to the `reporting` block around it in Python.
class Unlocked final : watch::Watch {
 public:
  // Outside such a block, a fit that turns out long still shows a bar on a terminal.
  enum Kind { kPlain, kFit };

  explicit Unlocked(Kind kind = kPlain);
  ~Unlocked() override;

 private:
  bool poll() noexcept override;
  void hand_over_counts();

  Kind kind_;
  Meter* meter_;
  py::object held_meter_, default_show_;
  PyThreadState* state_;
};

}  // namespace wilks::bindings
