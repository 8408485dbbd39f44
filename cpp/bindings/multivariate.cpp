#include "bindings/bindings.hpp"

#include <pybind11/eigen/matrix.h>
#include <pybind11/stl.h>

#include "bindings/table.hpp"
#include "bindings/unlocked.hpp"
#include "multivariate/natural.hpp"
#include "multivariate/subject.hpp"

namespace wilks::bindings {

using namespace multivariate;

namespace {

Sample as_sample(const py::tuple& columns, bool has_weights, bool omit_missing, bool marginalize,
                 int threads) {
  const int count = static_cast<int>(columns.size());
  if (count <= int{has_weights}) throw py::value_error("a sample needs columns");
  return {as_table(columns, count, has_weights ? count - 1 : -1, omit_missing), marginalize, threads};
}

using Slots = std::vector<Slot>;

struct Family {
  decltype(normal_subject)* subject;
  decltype(natural_normal)* natural;
  std::vector<int> ranks;  // whether each slot is a number, a vector or a matrix

  void check(const Sample& sample, const Slots& slots, bool needs_values) const {
    const auto fits = [&](const Slot& slot, int rank) {
      return slot.is_given() ? slot.value.size() == std::pow(sample.dimension(), rank)
                             : !slot.is_fixed && !needs_values;
    };
    if (!std::ranges::equal(slots, ranks, fits)) throw py::value_error("the slots do not fit the sample");
  }
};

Result fit(const Family& family, Sample sample, const Slots& slots, const Procedure& procedure) {
  family.check(sample, slots, false);
  const Unlocked unlocked(Unlocked::kFit);
  return std::move(family.subject(std::move(sample), slots)->search({}, procedure));
}

std::unique_ptr<SampleSubject> subject_at(const Family& family, Sample sample, const Slots& slots,
                                          const Result& result) {
  family.check(sample, slots, false);
  const Unlocked unlocked;
  std::unique_ptr<SampleSubject> subject = family.subject(std::move(sample), slots);
  subject->resume(result);
  return subject;
}

Result search(SampleSubject& subject, const std::optional<Vector>& start, const Procedure& procedure) {
  const Unlocked unlocked;
  if (start && start->size() != subject.likelihood().size())
    throw py::value_error("wrong number of parameters");
  return subject.search(start.value_or(Vector()), procedure);
}

class CheckedNatural {
 public:
  CheckedNatural(const Family& family, const Sample& sample, const Slots& slots)
      : family_(family), sample_(sample) {
    family.check(sample, slots, false);
    const Unlocked unlocked;
    natural_ = family.natural(sample_, slots);
  }
  CheckedNatural(const CheckedNatural&) = delete;

  bool has_valid_rows() const { return natural_ != nullptr; }

  std::tuple<double, Vector, Matrix> evaluate(const Slots& point, int order) const {
    optimize::Evaluation result = at(point).evaluate(point, optimize::Order(std::clamp(order, 0, 2)));
    return {result.value, std::move(result.gradient), std::move(result.hessian)};
  }
  Matrix expected_information(const Slots& point) const { return at(point).expected_information(point); }
  Matrix scores(const Slots& point) const { return at(point).scores(point); }

 private:
  const Natural& at(const Slots& point) const {
    family_.check(sample_, point, true);
    if (!natural_) throw py::value_error("the rows are invalid");
    return *natural_;
  }

  Family family_;
  Sample sample_;
  std::unique_ptr<Natural> natural_;
};

Matrix correlation(const Result& result) {
  if (!result.form_correlation) return result.correlation;
  // A covariance is made of it in several steps.
  require_room_for_square("the covariance of the estimates", static_cast<double>(result.estimates.size()), 5);
  return result.form_correlation();
}

const char* flaw_name(const Result& result) {
  static constexpr const char* kNames[] = {"",       "few_rows",       "constant",  "collinear", "collapsing",
                                           "unseen", "never_together", "same_rows", "no_trials"};
  return kNames[static_cast<int>(result.flaw)];
}

}  // namespace

void bind_multivariate(py::module_& module) {
  py::class_<Sample>(module, "MultivariateSample")
      .def(py::init(&as_sample), py::keep_alive<1, 2>())
      .def_property_readonly("share_tolerance", &share_tolerance);
  py::class_<Slot>(module, "MultivariateSlot").def(py::init<Vector, bool, double, double>());
  py::class_<Result, estimate::Estimate>(module, "MultivariateEstimate")
      .def_readonly("rows", &Result::rows)
      .def_readonly("columns", &Result::columns)
      .def_property_readonly("flaw", &flaw_name)
      .def_property_readonly("correlation", &correlation);

  py::class_<SampleSubject, estimate::Subject>(module, "MultivariateSubject")
      .def("locate", &SampleSubject::locate)
      .def("search", &search);
  py::class_<Model>(module, "MultivariateModel");
  py::class_<Family>(module, "MultivariateFamily")
      .def("fit", &fit)
      .def("model", [](const Family& family, const Slots& slots,
                       bool marginalize) { return Model{family.subject, family.ranks, slots, marginalize}; })
      .def("subject", &subject_at, py::keep_alive<0, 2>());
  module.attr("MULTIVARIATE_NORMAL") = Family{normal_subject, natural_normal, {1, 2}};
  module.attr("MULTIVARIATE_T") = Family{student_subject, natural_student, {0, 1, 2}};
  module.attr("DIRICHLET") = Family{dirichlet_subject, natural_dirichlet, {1}};
  module.attr("MULTINOMIAL") = Family{multinomial_subject, natural_multinomial, {1}};

  const auto released = py::call_guard<Unlocked>();
  py::class_<CheckedNatural>(module, "MultivariateLikelihood")
      .def(py::init<const Family&, const Sample&, const Slots&>(), py::keep_alive<1, 3>())
      .def("has_valid_rows", &CheckedNatural::has_valid_rows)
      .def("evaluate", &CheckedNatural::evaluate, released)
      .def("expected_information", &CheckedNatural::expected_information, released)
      .def("scores", &CheckedNatural::scores, released);
}

}  // namespace wilks::bindings
