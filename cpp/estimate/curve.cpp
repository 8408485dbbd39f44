#include "estimate/curve.hpp"

#include "optimize/least_squares.hpp"

namespace wilks::estimate {

using likelihood::RowLikelihood;
using likelihood::RowModel;
using optimize::Matrix;
using optimize::Vector;

namespace {

class RowResiduals final : public optimize::Residuals {
 public:
  explicit RowResiduals(RowLikelihood& likelihood) : likelihood_(likelihood) {}

  double squares(const Vector& x) override { return run(RowModel::kSquares, x)[0]; }

  void linearise(const Vector& x, Vector& slope, Matrix& normal) override {
    const auto sums = run(RowModel::kLinearised, x);
    slope = sums.head(x.size());
    likelihood::unpack_triangle(sums.data() + x.size(), x.size(), normal);
  }

  void bend(const Vector& x, const Vector& direction, Vector& out) override {
    likelihood_.set_direction(direction);
    out = run(RowModel::kBend, x);
  }

 private:
  Eigen::Map<const Vector> run(RowModel::Plan plan, const Vector& x) {
    likelihood_.parameters(x, parameters_);
    return likelihood_.run(plan, &parameters_);
  }

  RowLikelihood& likelihood_;
  Vector parameters_;
};

}  // namespace

void fit_curve(RowLikelihood& likelihood, const likelihood::Specification& model, Vector& parameters) {
  Vector x;
  likelihood.anchor_at(parameters, false, x);
  RowResiduals residuals(likelihood);
  if (!std::isfinite(minimise_squares(residuals, likelihood, x))) return;
  likelihood.parameters(x, parameters);
  if (model.curve->sigma >= 0)
    parameters[model.curve->sigma] = likelihood.run(RowModel::kSquares, &parameters)[1];
}

}  // namespace wilks::estimate
