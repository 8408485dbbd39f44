// Ctrl-C, progress and the default number of threads.
#include <pthread.h>
#include <unistd.h>

#include "bindings/bindings.hpp"
#include "bindings/unlocked.hpp"
#include "engine/threads.hpp"

namespace wilks::bindings {

// The counts of a `reporting` block, over all the calls in it.
struct Meter {
  py::object show;  // takes done and total, which is 0 if unknown; or None
  bool counts_steps;
  std::int64_t stated, expected = 0, done = 0;

  std::int64_t total() const { return stated > 0 ? stated : expected; }
};

namespace {

py::handle installed;       // the context variable that holds the innermost Meter
unsigned long main_thread;  // the only one on which Python handles signals
py::handle make_default_show;

// Python ends a daemon thread that wants the GIL at shutdown by unwinding it, which would abort the process
// from here. It sleeps instead, as it does from Python 3.14 on.
// Not inlined, because the frame of a noexcept function need not be unwound first.
template <class Call>
[[gnu::noinline]] void unless_shutting_down(Call call) {
  struct Sleeper {
    bool has_returned = false;
    ~Sleeper() {
      while (!has_returned) pause();
    }
  } sleeper;
  call();
  sleeper.has_returned = true;
}

bool shown(py::handle show, long long done, long long total) {
  return bool(py::reinterpret_steal<py::object>(PyObject_CallFunction(show.ptr(), "LL", done, total)));
}

}  // namespace

Unlocked::Unlocked(Kind kind) : kind_(kind) {
  PyObject* found;
  if (PyContextVar_Get(installed.ptr(), Py_None, &found) < 0) throw py::error_already_set();
  held_meter_ = py::reinterpret_steal<py::object>(found);
  meter_ = held_meter_.is_none() ? nullptr : held_meter_.cast<Meter*>();
  state_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  unless_shutting_down([&] { PyEval_RestoreThread(state_); });
  if (meter_) hand_over_counts();
}

void Unlocked::hand_over_counts() {
  meter_->expected += expected.exchange(0);
  meter_->done += meter_->counts_steps ? std::exchange(steps, 0) : done.exchange(0);
}

// A failure leaves Python's exception set, for the end of the call.
bool Unlocked::poll() noexcept {
  const bool has_show = meter_ && !meter_->show.is_none();
  if (!has_show && PyThread_get_thread_ident() != main_thread) return true;
  bool goes_on;
  unless_shutting_down([&] {
    const PyGILState_STATE lock = PyGILState_Ensure();
    goes_on = PyErr_CheckSignals() == 0;
    if (goes_on && has_show) {
      hand_over_counts();
      goes_on = shown(meter_->show, meter_->done, meter_->total());
    } else if (goes_on && !meter_ && kind_ == kFit && make_default_show) {
      if (!default_show_)
        default_show_ = py::reinterpret_steal<py::object>(PyObject_CallNoArgs(make_default_show.ptr()));
      goes_on = default_show_ && (default_show_.is_none() || shown(default_show_, steps, 0));
    }
    PyGILState_Release(lock);
  });
  return goes_on;
}

void bind_service(py::module_ module) {
  main_thread = py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
  py::register_local_exception_translator([](std::exception_ptr error) {
    try {
      std::rethrow_exception(error);
    } catch (const watch::Interrupted&) {
      if (!PyErr_Occurred()) PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
  });

  py::class_<Meter>(module, "Meter")
      .def(py::init<py::object, bool, std::int64_t>())
      .def_readwrite("done", &Meter::done)
      .def_property_readonly("total", &Meter::total);
  installed = PyContextVar_New("wilks_meter", nullptr);
  module.attr("METER") = installed;
  module.def("set_default_show", [](py::function make) { make_default_show = make.release(); });
  module.def("set_default_threads", &engine::set_default_threads);
  module.def("thread_count", &engine::thread_count);
}

}  // namespace wilks::bindings
