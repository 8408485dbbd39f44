#include "estimate/penalised.hpp"

#include <utility>

namespace wilks::estimate {

using optimize::Order;

void Penalised::copy_coordinates() {
  coordinates_.resize(inner_->size());
  for (int i = 0; i < size(); ++i) coordinates_[i] = inner_->coordinate(i);
}

void Penalised::wrap(Likelihood& inner) {
  inner_ = &inner;
  copy_coordinates();
  last_order_.reset();
  last_point_.resize(size());
}

void Penalised::anchor_at(const Vector& parameters, bool allow_edges, Vector& x) {
  inner_->anchor_at(parameters, allow_edges, x);
  copy_coordinates();
}

const optimize::Evaluation& Penalised::unpenalised(const Vector& x, Order order) {
  bool is_known = last_order_ >= order;
  for (int i = 0; i < size(); ++i) {
    const likelihood::Coordinate& coordinate = inner_->coordinate(i);
    const std::pair point{coordinate.value(x[i]), coordinate.unit};
    is_known &= std::exchange(last_point_[i], point) == point;
  }
  if (is_known) return last_;
  last_order_.reset();  // in case it throws
  inner_->evaluate(x, order, last_);
  last_order_ = order, ++passes_;
  return last_;
}

void Penalised::evaluate(const Vector& x, Order order, optimize::Evaluation& at) {
  const optimize::Evaluation& plain = unpenalised(x, order);
  at.value = plain.value;
  if (order >= Order::gradient) at.gradient = plain.gradient;
  if (order == Order::hessian) at.hessian = plain.hessian;
  if (std::isfinite(at.value)) penalise(x, order, at);
}

}  // namespace wilks::estimate
