// With V the inverse of the expected information, the coordinates are off by V a on average, where
// a_r = sum over s and t of V_st E[l_rs l_t + l_rst / 2].
#include "inference/bias.hpp"

#include "inference/tangent.hpp"

namespace wilks::inference {

Vector cox_snell_bias(estimate::Fitter& subject, const estimate::Estimate& estimate,
                      const estimate::Procedure& procedure) {
  likelihood::RowLikelihood& likelihood = subject.likelihood();
  if (likelihood.size() == 0) return Vector::Zero(estimate.estimates.size());
  Tangent tangent(likelihood, estimate, procedure.constraints.get());
  const Vector& x = tangent.x();
  if (likelihood.prior_derivatives(x)) {
    throw std::invalid_argument(
        "it is that of a maximum of the likelihood, from which a prior moves the estimate");
  }
  Matrix information;
  likelihood.information(x, optimize::Information::expected, information);
  if (!estimate.held.empty()) {
    throw std::invalid_argument(
        "the maximum lies on a kink or an end of the support, where it has no derivatives");
  }
  const Matrix covariance = tangent.invert(information, "the expected information");
  const auto [pull, bend] = likelihood.bias_terms(x, covariance);
  if (!pull.allFinite()) {
    throw std::domain_error("the third moments of the scores are not finite at the estimate");
  }
  // Curved constraints push the estimate off their tangent, and the likelihood answers along it.
  const Vector sag = tangent.mean_sag(covariance);
  const Vector shift = covariance * (pull - information * sag) + sag;

  Vector estimates;
  Matrix jacobian;
  likelihood.report(x, estimates, &jacobian);
  const Vector bias = jacobian * shift + bend;
  return (tangent.jacobian().array() == 0).rowwise().all().select(0, bias);
}

}  // namespace wilks::inference
