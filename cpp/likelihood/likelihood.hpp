// An objective whose coordinates stand for a model's parameters.
#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "likelihood/coordinate.hpp"

namespace wilks::likelihood {

using optimize::Evaluation;
using optimize::Matrix;
using optimize::Order;
using optimize::Vector;

class ClusterSums;

class Likelihood : public optimize::Objective {
 public:
  int size() const final { return static_cast<int>(coordinates_.size()); }
  optimize::Axis axis(int i) const override { return coordinates_[i].axis(); }
  double resolution(const Vector& x, int i) const override { return coordinates_[i].resolution(x[i]); }
  const Coordinate& coordinate(int i) const { return coordinates_[i]; }

  // Anchors the coordinates at the parameters, and writes their x.
  virtual void anchor_at(const Vector& parameters, bool allow_edges, Vector& x) {
    x.resize(size());
    for (int i = 0; i < size(); ++i) x[i] = coordinates_[i].anchor_at(parameters[i], allow_edges);
  }

  void parameters(const Vector& x, Vector& out) const {
    out.resize(size());
    for (int i = 0; i < size(); ++i) out[i] = coordinates_[i].value(x[i]);
  }

  // The estimates that users see and, if wanted, their derivatives by x. By default, the parameters.
  virtual void report(const Vector& x, Vector& estimates, Matrix* jacobian) {
    parameters(x, estimates);
    if (jacobian) jacobian->setZero(size(), size());
    for (int i = 0; jacobian && i < size(); ++i) (*jacobian)(i, i) = coordinates_[i].rate(estimates[i]);
  }

  // Whether `report` is known to give the parameters themselves.
  virtual bool reports_parameters() const { return false; }

  // A length beside which the standard error of a coordinate with units is seldom large.
  virtual double extent(const Vector& x, int i) const { return std::abs(x[i]); }

  // Whether a coordinate belongs to a linear predictor.
  virtual bool is_coefficient(int) const { return false; }

  // The part of the value that is not the data's.
  virtual double log_prior(const Vector&) { return 0; }

  // If there is a prior: its derivatives by the parameters, carried to x as scores and information are.
  virtual std::optional<Evaluation> prior_derivatives(const Vector&) { return {}; }

  // The sum of each row's scores times their transpose, by its weight.
  virtual void score_products(const Vector& x, Matrix& out) {
    information(x, optimize::Information::outer_product, out);
  }

  // Adds each row's scores, by its weight, to those of its cluster. The sums begin at zero.
  virtual void add_scores(const Vector&, ClusterSums&) {
    throw std::invalid_argument("this likelihood has no scores for single rows");
  }

  // Whether x is in a region that holds a singularity and no regular maximum.
  virtual bool is_degenerate(const Vector&) { return false; }

  // Whether the terms are probabilities of exact values, so that certainty is a distribution too.
  virtual bool is_discrete() const { return false; }

 protected:
  std::vector<Coordinate> coordinates_;
};

}  // namespace wilks::likelihood
