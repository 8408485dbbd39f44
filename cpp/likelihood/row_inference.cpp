// What inference asks of a row likelihood beyond its derivatives.
#include "engine/remote.hpp"
#include "likelihood/cluster_sums.hpp"
#include "likelihood/leverages.hpp"
#include "likelihood/row_likelihood.hpp"

namespace wilks::likelihood {

void RowLikelihood::add_scores(const Vector& x, ClusterSums& sums) {
  if (data_.table->remote) engine::refuse_rows();
  sums.expect_rows(data_.table->rows);
  const auto consume = [&](const engine::Block& block, const double* const* scores) {
    double* to[engine::kBlockRows];
    for (int row = 0; row < block.rows(); ++row) {
      const double weight = block.weights() ? block.weights()[row] : 1;
      to[row] = sums.admit(block.origins() ? block.origins()[row] : block.first_row() + row, weight);
      for (int i = 0; !predictors_ && to[row] && i < size(); ++i) to[row][i] += weight * scores[i][row];
    }
    if (predictors_) predictors_->add_scores(block, scores, to);
  };
  const engine::RowSink sink{consume, true};
  extra_at(RowModel::Extra::scores, x).run(0, nullptr, &sink);
  if (predictors_) predictors_->from_multipliers(sums.scores);
}

std::int64_t RowLikelihood::terms_and_scores(const Vector& x, double* out) {
  std::int64_t rows = 0;
  const auto consume = [&](const engine::Block& block, const double* const* outputs) {
    for (int row = 0; row < block.rows(); ++row, ++rows, out += 1 + size()) {
      for (int k = 0; k <= (predictors_ ? 0 : size()); ++k) out[k] = outputs[k][row];
      if (predictors_) predictors_->write_scores(block, row, outputs + 1, out + 1);
    }
  };
  const engine::RowSink sink{consume, true};
  extra_at(RowModel::Extra::terms_and_scores, x).run(0, nullptr, &sink);
  return rows;
}

std::optional<Evaluation> RowLikelihood::prior_derivatives(const Vector& x) {
  if (!model_.has_prior()) return {};
  Evaluation prior{0, Vector::Zero(size()), Matrix::Zero(size(), size())};
  Matrix by_parameter(2, model_.size());
  extra_at(RowModel::Extra::prior, x).run(0, by_parameter.data());
  for (int i = 0; i < model_.size(); ++i) {
    const int at = first_coordinate(i);
    prior.gradient[at] = by_parameter(0, i), prior.hessian(at, at) = by_parameter(1, i);
  }
  if (predictors_) predictors_->add_priors(&prior.gradient, &prior.hessian);
  return prior;
}

RowLikelihood::BiasTerms RowLikelihood::bias_terms(const Vector& x, const Matrix& covariance) {
  if (data_.table->remote && predictors_) engine::refuse_rows();
  inputs_.resize(3 * model_.size());
  for (int i = 0; i < model_.size(); ++i) {
    for (int j = 0; j <= i; ++j) inputs_.push_back(covariance(first_coordinate(i), first_coordinate(j)));
  }
  std::optional<Leverages> leverages;
  if (predictors_) leverages.emplace(model_, *predictors_, covariance);
  const engine::Program& program = model_.program(RowModel::Extra::bias);
  engine::Evaluator evaluator(program);
  evaluator.bind(*data_.table, data_.settings, data_.threads, leverages ? &*leverages : nullptr);
  move_to(x, evaluator);

  const std::size_t outputs = program.plans[0].outputs.size();
  const int reported = static_cast<int>(outputs) - model_.size();
  outputs_.resize(std::max(outputs_.size(), outputs));
  BiasTerms terms;
  run_derivatives(evaluator, 0, reported, &terms.pull, nullptr);
  if (predictors_) {
    // Coefficients are linear in the coordinates.
    predictors_->move_to(Vector::Zero(size()), &inputs_[model_.size()]);
    terms.bend = predictors_->splice(model_.specification().reported, outputs_.data(), false);
  } else {
    terms.bend = Eigen::Map<const Vector>(outputs_.data(), reported);
  }
  return terms;
}

}  // namespace wilks::likelihood
