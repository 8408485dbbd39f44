// Another likelihood less a penalty, in the same coordinates.
#pragma once

#include "likelihood/likelihood.hpp"

namespace wilks::estimate {

using optimize::Matrix;
using optimize::Vector;

// One ascent after another begins where the last pass was, with only the penalty changed. So the inner
// likelihood's last evaluation is kept.
class Penalised : public likelihood::Likelihood {
 public:
  // The inner likelihood, up to that order at least. Valid until the next evaluation.
  const optimize::Evaluation& unpenalised(const Vector& x, optimize::Order order);

  // How often the inner likelihood has been evaluated.
  int passes() const { return passes_; }

  void anchor_at(const Vector& parameters, bool allow_edges, Vector& x) override;
  void evaluate(const Vector& x, optimize::Order order, optimize::Evaluation& at) final;
  void information(const Vector& x, optimize::Information kind, Matrix& out) override {
    inner_->information(x, kind, out);
  }
  void report(const Vector& x, Vector& estimates, Matrix* jacobian) override {
    inner_->report(x, estimates, jacobian);
  }
  optimize::Axis axis(int i) const override { return inner_->axis(i); }
  double observations() const override { return inner_->observations(); }
  double resolution(const Vector& x, int i) const override { return inner_->resolution(x, i); }
  double extent(const Vector& x, int i) const override { return inner_->extent(x, i); }
  bool is_coefficient(int i) const override { return inner_->is_coefficient(i); }
  bool is_discrete() const override { return inner_->is_discrete(); }
  bool is_degenerate(const Vector& x) override { return inner_->is_degenerate(x); }

 protected:
  // Its data must not change until the next such call.
  void wrap(Likelihood& inner);
  Likelihood& inner() const { return *inner_; }

  // Takes the penalty from a finite value, and from its derivatives.
  virtual void penalise(const Vector& x, optimize::Order order, optimize::Evaluation& at) = 0;

 private:
  void copy_coordinates();

  Likelihood* inner_ = nullptr;
  int passes_ = 0;
  optimize::Evaluation last_;
  std::optional<optimize::Order> last_order_;
  std::vector<std::pair<double, double>> last_point_;  // each parameter and its unit, whatever the anchors
};

}  // namespace wilks::estimate
