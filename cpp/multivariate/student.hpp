// The multivariate t likelihood: a normal one whose rows have weights (df + d) / (df + z'z).
#pragma once

#include "multivariate/elliptical.hpp"

namespace wilks::multivariate {

class StudentLikelihood final : public Elliptical {
 public:
  using Elliptical::Elliptical;

  Moments moments(const Ellipse& at, Order order, Matrix& hessian) const override;
  Matrix expected_information(const Ellipse& at) const override;
  void score_rows(const Ellipse& at, const Matrix& whitener, const RowBlock& block, int n,
                  const Panel& scores) const override;
};

}  // namespace wilks::multivariate
