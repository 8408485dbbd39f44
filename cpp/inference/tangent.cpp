#include "inference/tangent.hpp"

#include "estimate/delta_method.hpp"
#include "optimize/curvature.hpp"

namespace wilks::inference {

Tangent::Tangent(likelihood::Likelihood& likelihood, const estimate::Estimate& estimate,
                 const estimate::Constraints* constraints)
    : likelihood_(likelihood), multipliers_(estimate.multipliers), held_(estimate.held) {
  likelihood.anchor_at(estimate.parameters, true, x_);
  for (int j = 0; constraints && j < constraints->size(); ++j) {
    if (!constraints->is_inequality[j] || multipliers_[j] != 0) binding_.push_back(j);
  }
  if (binding_.empty()) return;
  constraints_.emplace(constraints->function, likelihood).move_to(x_, optimize::Order::gradient);
}

void Tangent::drop_held(Matrix& symmetric) const {
  for (int i : held_) symmetric.row(i).setZero(), symmetric.col(i).setZero();
}

void Tangent::choose_scales(const Matrix& information) {
  const Eigen::ArrayXd sizes = information.diagonal().cwiseAbs();
  scales_ = (sizes > 0 && sizes.isFinite()).select(sizes, likelihood_.observations()).rsqrt();
}

Matrix Tangent::observed_information() {
  optimize::Evaluation at;
  likelihood_.evaluate(x_, optimize::Order::hessian, at);
  if (constraints_) {
    choose_scales(at.hessian);
    constraints_->add_curvature(-multipliers_, std::sqrt(likelihood_.observations()) * scales_, at.hessian);
  }
  return -std::move(at.hessian);
}

Matrix Tangent::along(const Matrix& columns) const {
  return columns - normals_.basis() * (normals_.basis().transpose() * columns);
}

// Across the constraints the information may be anything, so that the identity takes its place there.
Matrix Tangent::invert(Matrix information, const std::string& name) {
  drop_held(information);
  if (!information.allFinite()) {
    throw std::domain_error(name + " is not finite at the estimate: the model is not regular there");
  }
  choose_scales(information);
  information = scales_.asDiagonal() * information * scales_.asDiagonal();
  for (int i : held_) information(i, i) = 1;
  if (constraints_) {
    Matrix gradients =
        scales_.asDiagonal() * constraints_->jacobian()(binding_, Eigen::placeholders::all).transpose();
    for (int i : held_) gradients.row(i).setZero();
    normals_ = optimize::Normals(std::move(gradients));
    information = along(along(information).transpose()) + normals_.basis() * normals_.basis().transpose();
  }

  optimize::Curvature curvature;
  curvature.factor({0, Vector::Zero(x_.size()), -information}, 1);
  Matrix& inverse = information;
  if (curvature.is_definite()) curvature.invert(inverse);
  if (!curvature.is_definite() || !(inverse.diagonal().array() < estimate::kMaxInflation).all()) {
    throw std::domain_error(name + " is singular at the estimate, so it gives no covariance");
  }
  if (constraints_) inverse = along(along(inverse).transpose());
  drop_held(inverse);
  return scales_.asDiagonal() * inverse * scales_.asDiagonal();
}

Matrix Tangent::jacobian() {
  Vector estimates;
  Matrix slopes;
  likelihood_.report(x_, estimates, &slopes);
  for (int i : held_) slopes.col(i).setZero();
  if (!constraints_) return slopes;
  const Matrix all = scales_.asDiagonal() * slopes.transpose(), free = along(all);
  for (int k = 0; k < all.cols(); ++k) {
    const bool is_fixed = free.col(k).stableNorm() <= estimate::kFixed * all.col(k).stableNorm();
    slopes.row(k) = (is_fixed ? 0 : 1) * free.col(k).cwiseQuotient(scales_);
  }
  return slopes;
}

Vector Tangent::mean_sag(const Matrix& covariance) {
  if (!constraints_) return Vector::Zero(x_.size());
  Vector rises(binding_.size());
  Matrix hessian;
  for (int k = 0; k < rises.size(); ++k) {
    hessian.setZero(x_.size(), x_.size());
    constraints_->add_curvature(Vector::Unit(multipliers_.size(), binding_[k]),
                                std::sqrt(likelihood_.observations()) * scales_, hessian);
    rises[k] = hessian.cwiseProduct(covariance).sum() / 2;
  }
  return scales_.cwiseProduct(normals_.step(-rises));
}

}  // namespace wilks::inference
