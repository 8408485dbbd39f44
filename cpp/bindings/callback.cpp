#include "bindings/callback.hpp"

#include <algorithm>

#include "likelihood/fence.hpp"

namespace wilks::bindings {
namespace {

// By halves, so that its rounding does not add to the noise of the differences.
double sum(const double* terms, py::ssize_t count) {
  if (count <= 128) return Eigen::Map<const optimize::Vector>(terms, count).sum();
  return sum(terms, count / 2) + sum(terms + count / 2, count - count / 2);
}

template <class... Values>
std::string format(const char* pattern, Values&&... values) {
  return py::str(pattern).format(std::forward<Values>(values)...);
}

}  // namespace

Callback::Callback(py::object f, py::object gradient, const py::dict& shapes, Vector first, Vector least,
                   Vector most)
    : f_(std::move(f)), gradient_(std::move(gradient)), names_(shapes) {
  start = std::move(first), lower = std::move(least), upper = std::move(most);
  py::ssize_t count = 0;
  for (const auto& [name, shape] : shapes) {
    Argument& argument = arguments_.emplace_back(Argument{{}, count, 1});
    for (py::handle extent : shape) argument.size *= argument.shape.emplace_back(extent.cast<py::ssize_t>());
    count += argument.size;
  }
  if (start.size() != count || lower.size() != count || upper.size() != count) {
    throw py::value_error("wrong number of parameters");
  }

  const Doubles result = as_doubles(call(f_, start), "f");
  if (result.ndim() > 1 || result.size() == 0) {
    throw py::value_error(format(
        "f must return a number, or a vector with a term for each observation, but its result has shape {}",
        result.attr("shape")));
  }
  term_count_ = result.size() > 1 ? result.size() : 0;
  start_value_ = sum(result.data(), result.size());
  if (!std::isfinite(likelihood::Fence(*this).value(start))) {
    const double* bad = std::find_if_not(result.data(), result.data() + result.size() - 1,
                                         [](double term) { return std::isfinite(term); });
    const std::string which = term_count_ > 0 ? format("term {} of f", bad - result.data()) : "f";
    throw py::value_error(
        format("{} is {} at the start: choose a start where the log-likelihood is finite", which, *bad));
  }
  if (has_gradient()) check_gradient();
}

void Callback::check_gradient() {
  Vector slopes;
  likelihood::Fence(*this).gradient(start, slopes);
  for (int i = 0; i < slopes.size(); ++i) {
    if (!std::isfinite(slopes[i]))
      throw py::value_error("gradient is not finite at the start, for " + label(i));
  }
}

// Arguments are fresh, since the function may keep or change them. Numbers are NumPy's, which give inf and
// NaN at a trial point where Python's would raise or turn complex.
py::object Callback::call(const py::object& function, const Vector& parameters) const {
  const py::tuple values(arguments_.size());
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    const Argument& argument = arguments_[k];
    const double* entries = parameters.data() + argument.first;
    if (argument.shape.empty()) {
      values[k] = py::make_scalar(*entries);
    } else {
      Doubles array(argument.shape);
      std::copy_n(entries, argument.size, array.mutable_data());
      values[k] = std::move(array);
    }
  }
  PyObject* result =
      PyObject_Vectorcall(function.ptr(), PySequence_Fast_ITEMS(values.ptr()), 0, names_.ptr());
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

Callback::Doubles Callback::as_doubles(py::handle result, const char* source) {
  if (Doubles::check_(result)) return py::reinterpret_borrow<Doubles>(result);
  const py::array array = py::array::ensure(result);
  if (array && std::string_view("fiu").find(array.dtype().kind()) != std::string_view::npos) return array;
  throw py::type_error(format("{} must return real numbers, not {!r:.80}", source, result));
}

// A bare number that is not finite may stand for all the terms.
Callback::Doubles Callback::as_terms(py::handle result) const {
  const Doubles terms = as_doubles(result, "f");
  const Eigen::Index expected = std::max<Eigen::Index>(term_count_, 1);
  if (terms.size() == expected || (terms.size() == 1 && !std::isfinite(*terms.data()))) return terms;
  throw py::value_error(
      format("f returned {} term(s) at the start, but {} later: their number must not change, except for a "
             "bare -inf or NaN outside the support",
             expected, terms.size()));
}

double Callback::value(const Vector& parameters) {
  if (parameters == start) return start_value_;
  const py::gil_scoped_acquire locked;
  const py::object result = call(f_, parameters);
  if (term_count_ == 0 && PyFloat_Check(result.ptr())) return PyFloat_AS_DOUBLE(result.ptr());
  const Doubles terms = as_terms(result);
  return sum(terms.data(), terms.size());
}

void Callback::terms(const Vector& parameters, Vector& out) {
  const py::gil_scoped_acquire locked;
  const Doubles terms = as_terms(call(f_, parameters));
  out.setConstant(term_count_, NAN);
  if (terms.size() == term_count_) std::copy_n(terms.data(), term_count_, out.data());
}

void Callback::gradient(const Vector& parameters, Vector& out) {
  const py::gil_scoped_acquire locked;
  const py::object result = call(gradient_, parameters);
  out.resize(parameters.size());
  const auto copy = [&](py::handle entries, py::handle name, py::ssize_t first, py::ssize_t size) {
    if (size == 1 && PyFloat_Check(entries.ptr())) return void(out[first] = PyFloat_AS_DOUBLE(entries.ptr()));
    const Doubles array = as_doubles(entries, "gradient");
    if (array.size() != size) {
      throw py::value_error(
          format("gradient must give {} number(s) for {}, not {}", size, name, array.size()));
    }
    std::copy_n(array.data(), size, out.data() + first);
  };
  if (Doubles::check_(result) || !py::hasattr(result, "keys")) return copy(result, names_, 0, out.size());
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    const py::object name = names_[k];
    if (!result.contains(name)) throw py::value_error(format("gradient has no entry for {!r}", name));
    copy(py::object(result[name]), name, arguments_[k].first, arguments_[k].size);
  }
}

std::string Callback::label(int parameter) const {
  const py::gil_scoped_acquire locked;
  std::size_t k = 0;
  while (parameter >= arguments_[k].first + arguments_[k].size) ++k;
  const std::vector<py::ssize_t>& shape = arguments_[k].shape;
  std::string index;
  py::ssize_t rest = parameter - arguments_[k].first;
  for (auto extent = shape.rbegin(); extent != shape.rend(); rest /= *extent++) {
    index = std::to_string(rest % *extent) + (index.empty() ? "" : ", ") + index;
  }
  return format(index.empty() ? "{}" : "{}[{}]", names_[k], index);
}

}  // namespace wilks::bindings
