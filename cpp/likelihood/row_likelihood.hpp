// A row model on a table.
#pragma once

#include "engine/evaluator.hpp"
#include "likelihood/likelihood.hpp"
#include "likelihood/predictors.hpp"

namespace wilks::likelihood {

// What a fit reads. The caller keeps it alive and unchanged.
struct Data {
  const engine::Table* table = nullptr;
  std::span<const double> settings;
  int threads = 0;
  std::span<const design::Design* const> designs = {};
};

// A symmetric matrix from its lower triangle by rows.
void unpack_triangle(const double* entries, int size, Matrix& out);

class RowLikelihood final : public Likelihood {
 public:
  explicit RowLikelihood(const RowModel& model);

  // Reads the data for all that the parameters do not affect. May be called again with other data.
  void bind(const Data& data);

  const Data& data() const { return data_; }
  int responses() const { return model_.specification().responses; }
  double observations() const override { return facts_[RowModel::kObservations]; }
  bool is_constant() const { return facts_[RowModel::kIsConstant] != 0; }
  bool is_valid() const;  // no row breaks a rule

  // A predictor is one parameter of the model, and has a coordinate for each coefficient.
  int first_coordinate(int parameter) const {
    return predictors_ ? predictors_->first(parameter) : parameter;
  }
  const ParameterSpecification& parameter_at(int coordinate) const;

  // Writes a start from one number for each parameter of the model, as kStarts and kGuesses yield them.
  void spread(const double* values, double* start) const;

  // Gives the parameters from finite sets their combination of that number. False if there are not so many.
  bool choose(std::size_t combination, Vector& parameters) const;

  bool is_coefficient(int i) const override { return design_at(i) >= 0; }
  optimize::Axis axis(int i) const override;
  double resolution(const Vector& x, int i) const override;
  double extent(const Vector& x, int i) const override;
  void anchor_at(const Vector& parameters, bool allow_edges, Vector& x) override;
  void evaluate(const Vector& x, Order order, Evaluation& at) override;
  void information(const Vector& x, optimize::Information kind, Matrix& out) override;
  void report(const Vector& x, Vector& estimates, Matrix* jacobian) override;
  bool reports_parameters() const override { return model_.specification().reported.empty(); }
  double log_prior(const Vector& x) override;
  bool is_degenerate(const Vector& x) override;
  bool is_discrete() const override;
  std::optional<Evaluation> prior_derivatives(const Vector& x) override;
  void add_scores(const Vector& x, ClusterSums& sums) override;

  // For coordinates of a covariance V: the vector that V turns into their bias, and half the trace of V times
  // the Hessian of each reported estimate.
  struct BiasTerms {
    Vector pull, bend;
  };
  BiasTerms bias_terms(const Vector& x, const Matrix& covariance);

  // Writes, for each row that is not skipped, its term and then its scores. Returns how many rows that is.
  std::int64_t terms_and_scores(const Vector& x, double* out);

  // The outputs of a plan, valid until the next call. Those that depend on the parameters need them.
  Eigen::Map<const Vector> run(RowModel::Plan plan, const Vector* parameters = nullptr);

  // For RowModel::kBend.
  void set_direction(const Vector& direction) {
    std::ranges::copy(direction, inputs_.begin() + 2 * model_.size());
  }

 private:
  int design_at(int coordinate) const;
  void run_derivatives(engine::Evaluator& evaluator, int plan, int skipped, Vector* gradient, Matrix* matrix);
  void set_parameters(const Vector& parameters, engine::Evaluator& evaluator);
  void move_to(const Vector& x, engine::Evaluator& evaluator);
  engine::Evaluator extra_at(RowModel::Extra extra, const Vector& x);
  bool fit_trend();
  void move_to_trend();
  void choose_units(const Vector& parameters, bool allow_edges, Vector& x);

  const RowModel& model_;
  Data data_;
  engine::Evaluator evaluator_;
  std::unique_ptr<Predictors> predictors_;  // null if the model has none
  std::vector<double> facts_, inputs_, outputs_;
  Vector point_, expanded_;
  Vector trend_;  // coordinates; empty until a start or a guess needs them
};

}  // namespace wilks::likelihood
