// What the normal and the t share: a centre, a scatter matrix Γ'Γ with Γ triangular, and their coordinates.
//
// With L = Γ', the coordinates are m and the lower triangular T in centre = c0 + L0 m and L = L0 T. The frame
// (c0, L0) is near the estimate, so that they are free of units and almost orthogonal. A family gives its
// derivatives in local terms, by log df, δ and the lower triangular X in centre + L δ and L (I + X), at zero.
#pragma once

#include "likelihood/likelihood.hpp"
#include "multivariate/fit.hpp"

namespace wilks::multivariate {

using optimize::Evaluation;
using optimize::Order;

// Which parameters are free, and where their coordinates are.
struct Layout {
  int d;
  bool df, centre, factor;
  bool reports_df = df;  // also as the infinite limit of a t

  int centre_at() const { return df; }
  int factor_at() const { return df + centre * d; }
  // The lower triangle column by column, for a >= b.
  int triangle(int a, int b) const { return b * d - b * (b + 1) / 2 + a; }
  int triangle_size() const { return d * (d + 1) / 2; }
  int entry(int a, int b) const { return factor_at() + triangle(a, b); }
  int size() const { return factor_at() + factor * triangle_size(); }
  // The scatter matrix is reported in full.
  int reported_size() const { return reports_df + centre * d + factor * d * d; }

  // Those that are free, of df, m and T.
  Vector parameters(double its_df, const Vector& shift, const Matrix& relative) const;
};

Vector locate(const Layout& layout, const Ellipse& frame, const Ellipse& ellipse);

// From a value for each slot of a normal or a t.
Ellipse ellipse_of(const std::vector<Slot>& point, const Vector& origin);

// Sums over the whitened rows z = L^-1 (y - centre), each with the weight that the family gives it.
struct Moments {
  double value = 0;
  double mass = 0;
  Vector first;   // of z: the score for δ
  Matrix excess;  // of z z', less what the model expects; its lower triangle is the score for X
  double df_slope = 0, df_curvature = 0;
};

class Elliptical : public likelihood::Likelihood {
 public:
  Elliptical(const Sample& sample, const Layout& layout, double observations);

  const Layout& layout() const { return layout_; }
  void bound_df(double least, double most) { coordinates_[0].least = least, coordinates_[0].most = most; }

  // The frame also holds the values of the fixed parameters.
  void set_frame(const Ellipse& frame) { frame_ = frame; }
  Vector locate(const Ellipse& ellipse) const { return multivariate::locate(layout_, frame_, ellipse); }
  Ellipse ellipse_at(const Vector& parameters) const;

  // Also adds to the Hessian of `evaluate_locally`, if one is wanted.
  virtual Moments moments(const Ellipse& at, Order order, Matrix& hessian) const = 0;

  // The lower triangle, in local terms.
  virtual Matrix expected_information(const Ellipse& at) const = 0;

  // Writes each row's local score. `whitener` is the inverse of the factor. The block may be overwritten.
  virtual void score_rows(const Ellipse& at, const Matrix& whitener, const RowBlock& block, int n,
                          const Panel& scores) const = 0;

  // As if the scatter matrix were linear in X, and with the Hessian's lower triangle. Returns the excess.
  Matrix evaluate_locally(const Ellipse& at, Order order, Evaluation& out) const;

  double observations() const override { return observations_; }
  void anchor_at(const Vector& parameters, bool allow_edges, Vector& x) override;
  void evaluate(const Vector& x, Order order, Evaluation& at) override;
  void information(const Vector& x, optimize::Information kind, Matrix& out) override;
  void add_scores(const Vector& x, likelihood::ClusterSums& sums) override;
  void report(const Vector& x, Vector& estimates, Matrix* jacobian) override;
  bool is_degenerate(const Vector& x) override;

 protected:
  // Adds the curvature in X of normal terms with precisions K, given products(a, b, c, e), the sum of
  // K(a, b) B(c, e) for B = n K / 2 - sum of z z', and mixed(a, b, c), that of K(a, b) times the sum of z(c).
  template <class Products, class Mixed>
  void add_normal_curvature(Matrix& lower, Products products, Mixed mixed) const {
    for (int e = 0; layout_.factor && e < layout_.d; ++e) {
      for (int c = e; c < layout_.d; ++c) {
        const int k = layout_.entry(c, e);
        for (int a = 0; layout_.centre && a < layout_.d; ++a) {
          lower(k, layout_.centre_at() + a) -= mixed(a, c, e) + mixed(a, e, c);
        }
        for (int b = e; b < layout_.d; ++b) {
          for (int a = b == e ? c : b; a < layout_.d; ++a) {
            lower(layout_.entry(a, b), k) +=
                products(e, a, b, c) + products(c, a, b, e) + products(e, b, a, c) + products(c, b, a, e);
          }
        }
      }
    }
  }

  const Sample& sample_;
  const Layout layout_;

 private:
  Vector parameters_at(const Vector& x) const;
  Matrix relative_factor(const Vector& parameters) const;
  void pull_back(const Vector& parameters, Eigen::Ref<Matrix> local) const;
  void pull_back_symmetric(const Vector& parameters, Matrix& lower) const;

  double observations_;
  Ellipse frame_;
  Vector collapsed_;  // diagonals of T below these are on their way to a singularity
};

}  // namespace wilks::multivariate
