#include "optimize/secant.hpp"

namespace wilks::optimize {

void DenseSecant::restart(const Vector& diagonal) { inverse_ = diagonal.cwiseInverse().asDiagonal(); }

void DenseSecant::propose(Search& search) { search.step.noalias() = inverse_ * search.at.gradient; }

void DenseSecant::learn(const Vector& step, const Vector& fall) {
  image_.noalias() = inverse_ * fall;
  const double actual = fall.dot(step), expected = fall.dot(image_);
  if (update_ == Update::dfp) {
    inverse_.noalias() += step / actual * step.transpose();
    inverse_.noalias() -= image_ / expected * image_.transpose();
    return;
  }
  image_ = ((1 + expected / actual) / 2 * step - image_) / actual;
  inverse_.noalias() += step * image_.transpose();
  inverse_.noalias() += image_ * step.transpose();
}

void LimitedSecant::restart(const Vector& diagonal) {
  inverse_diagonal_ = diagonal.cwiseInverse();
  pairs_.clear();
  size_ = 1;
}

void LimitedSecant::propose(Search& search) {
  Vector& v = search.step = search.at.gradient;
  for (Pair& pair : pairs_) {
    pair.share = pair.step.dot(v) / pair.product;
    v -= pair.share * pair.fall;
  }
  v.array() *= size_ * inverse_diagonal_.array();
  for (auto pair = pairs_.rbegin(); pair != pairs_.rend(); ++pair) {
    v += (pair->share - pair->fall.dot(v) / pair->product) * pair->step;
  }
}

void LimitedSecant::learn(const Vector& step, const Vector& fall) {
  const double product = fall.dot(step);
  size_ = product / fall.dot(inverse_diagonal_.cwiseProduct(fall));
  pairs_.push_front({step, fall, product});
  if (pairs_.size() > memory_) pairs_.pop_back();
}

}  // namespace wilks::optimize
