#include <pybind11/eigen/matrix.h>
#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include "bindings/design.hpp"
#include "bindings/held_data.hpp"
#include "bindings/unlocked.hpp"

namespace wilks::bindings {

using namespace likelihood;

namespace {

void bind_specification(py::module_& module) {
  py::native_enum<Edge>(module, "Edge", "enum.Enum")
      .value("none", Edge::none)
      .value("space", Edge::space)
      .value("support", Edge::support)
      .finalize();

  py::class_<ParameterSpecification>(module, "ParameterSpecification")
      .def(py::init<Id, Id, Id, Edge, Edge, double, double, bool, bool, std::vector<double>,
                    std::vector<Id>>(),
           py::arg("leaf"), py::arg("lower"), py::arg("upper"), py::arg("lower_edge"), py::arg("upper_edge"),
           py::arg("least"), py::arg("most"), py::arg("kinked"), py::arg("whole"), py::arg("choices"),
           py::arg("guesses"));
  py::class_<Outcome>(module, "Outcome")
      .def(py::init<Id, Id, Id, bool, Id, std::vector<std::pair<Id, Id>>>(), py::arg("log_density"),
           py::arg("lower"), py::arg("upper"), py::arg("discrete"), py::arg("log_mass"), py::arg("rule"));

  py::class_<LeastSquares>(module, "LeastSquares")
      .def(py::init<Id, int>(), py::arg("residual"), py::arg("sigma"));

  py::class_<LinearSpecification>(module, "LinearSpecification")
      .def(py::init<bool, Id>(), py::arg("unit_free"), py::arg("log_prior"));

  py::class_<Trend>(module, "Trend")
      .def(py::init<int, Id, bool>(), py::arg("parameter"), py::arg("residual"), py::arg("is_least_squares"));

  using Ids = std::vector<Id>;
  py::class_<Specification>(module, "Specification")
      .def(py::init<graph::Graph, int, int, std::vector<ParameterSpecification>, Id, Id, Id, Ids, Ids,
                    std::optional<Outcome>, bool, Id, Id, Id, Id, std::vector<Ids>, bool, bool, Ids, Ids,
                    std::optional<LeastSquares>, std::vector<LinearSpecification>, std::optional<Trend>>(),
           py::arg("graph"), py::arg("columns"), py::arg("responses"), py::arg("parameters"),
           py::arg("log_density"), py::arg("log_prior"), py::arg("degenerate"), py::arg("outside"),
           py::arg("invalid"), py::arg("outcome"), py::arg("regular"), py::arg("magnitude"), py::arg("range"),
           py::arg("is_too_wide"), py::arg("is_constant"), py::arg("starts"), py::arg("closed_form"),
           py::arg("singular"), py::arg("reported"), py::arg("approach"), py::arg("curve"), py::arg("linear"),
           py::arg("trend"));
}

// A likelihood on the natural scale that keeps its data alive. Each running call has a RowLikelihood of its
// own, so that there is no lock for a fork to inherit, and an interrupted one is dropped.
class NaturalLikelihood {
 public:
  NaturalLikelihood(std::shared_ptr<RowModel> model, const py::tuple& columns, std::vector<double> settings,
                    int weights, bool omit_missing, int threads, const py::tuple& designs)
      : model_(std::move(model)),
        held_(*model_, columns, std::move(settings), weights, omit_missing, threads, designs) {
    std::unique_ptr<RowLikelihood> first = take();
    size_ = first->size();
    has_valid_rows_ = first->is_valid() && first->observations() > 0;
    idle_.push_back(std::move(first));
  }

  template <class Work>
  void at(const Vector& x, Work work) {
    if (x.size() != size_) throw py::value_error("wrong number of parameters");
    std::unique_ptr<RowLikelihood> likelihood = take();
    {
      const Unlocked unlocked;
      work(*likelihood);
    }
    idle_.push_back(std::move(likelihood));
  }

  std::tuple<double, Vector, Matrix> evaluate(const Vector& x, int order) {
    Evaluation result;
    at(x, [&](RowLikelihood& it) { it.evaluate(x, Order(std::clamp(order, 0, 2)), result); });
    return {result.value, result.gradient, result.hessian};
  }

  Matrix expected_information(const Vector& x) {
    Matrix result;
    at(x, [&](RowLikelihood& it) { it.information(x, optimize::Information::expected, result); });
    return result;
  }

  py::object terms_and_scores(const Vector& x) {
    py::array_t<double> result({py::ssize_t(held_.data().table->rows), py::ssize_t(x.size() + 1)});
    double* const out = result.mutable_data();
    py::ssize_t rows = 0;
    at(x, [&](RowLikelihood& it) { rows = it.terms_and_scores(x, out); });
    return result[py::slice(0, rows, 1)];
  }

  bool has_valid_rows() const { return has_valid_rows_; }

 private:
  std::unique_ptr<RowLikelihood> take() {
    std::unique_ptr<RowLikelihood> likelihood;
    if (idle_.empty()) {
      const Unlocked unlocked;
      likelihood = std::make_unique<RowLikelihood>(*model_);
      likelihood->bind(held_.data());
    } else {
      likelihood = std::move(idle_.back());
      idle_.pop_back();
    }
    return likelihood;
  }

  std::shared_ptr<RowModel> model_;
  HeldData held_;
  int size_;
  bool has_valid_rows_;
  std::vector<std::unique_ptr<RowLikelihood>> idle_;  // guarded by the GIL
};

}  // namespace

void bind_likelihood(py::module_& module) {
  bind_specification(module);
  py::class_<RowModel, std::shared_ptr<RowModel>>(module, "NaturalModel")
      .def(py::init([](const Specification& specification) {
        const Unlocked unlocked;
        return std::make_shared<RowModel>(specification, true);
      }));
  py::class_<NaturalLikelihood>(module, "NaturalLikelihood")
      .def(py::init<std::shared_ptr<RowModel>, const py::tuple&, std::vector<double>, int, bool, int,
                    const py::tuple&>())
      .def("has_valid_rows", &NaturalLikelihood::has_valid_rows)
      .def("evaluate", &NaturalLikelihood::evaluate)
      .def("expected_information", &NaturalLikelihood::expected_information)
      .def("terms_and_scores", &NaturalLikelihood::terms_and_scores);
}

}  // namespace wilks::bindings
