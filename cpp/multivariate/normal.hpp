// The multivariate normal likelihood of rows that may be incomplete.
#pragma once

#include "multivariate/elliptical.hpp"
#include "multivariate/patterns.hpp"

namespace wilks::multivariate {

class NormalLikelihood final : public Elliptical {
 public:
  NormalLikelihood(const Sample& sample, const Layout& layout, std::vector<Pattern> patterns);

  const std::vector<Pattern>& patterns() const { return patterns_; }
  Moments moments(const Ellipse& at, Order order, Matrix& hessian) const override;
  Matrix expected_information(const Ellipse& at) const override;
  void score_rows(const Ellipse& at, const Matrix& whitener, const RowBlock& block, int n,
                  const Panel& scores) const override;

 private:
  struct Sums;

  Sums sum_patterns(const Ellipse& at, Order order, bool expected) const;
  void add_curvature(const Sums& sums, Matrix& lower) const;

  std::vector<Pattern> patterns_;
};

}  // namespace wilks::multivariate
