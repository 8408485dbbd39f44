#include "likelihood/fence.hpp"

#include <algorithm>

namespace wilks::likelihood {

// Moves the coordinates that lie on a bound, if any, a few hairs towards the other.
bool Fence::step_inside(const Vector& x, double hairs) {
  inside_ = x;
  for (int i = 0; i < x.size(); ++i) {
    if (x[i] != box_.lower[i] && x[i] != box_.upper[i]) continue;
    const double width =
        box_.start[i] != x[i] ? std::abs(box_.start[i] - x[i]) : std::min(1.0, box_.upper[i] - box_.lower[i]);
    const double distance = hairs * std::max(1e-20 * width, 3e-16 * std::abs(x[i]));
    inside_[i] += x[i] == box_.lower[i] ? distance : -distance;
  }
  return inside_ != x && contains(inside_);
}

double Fence::value(const Vector& x) {
  if (!contains(x)) return NAN;
  const double value = box_.value(x);
  if (!std::isnan(value) || !step_inside(x, 1)) return value;
  const double near = box_.value(inside_);
  if (!std::isfinite(near) || !step_inside(x, 4)) return value;
  return std::abs(box_.value(inside_) - near) <= 1e-9 * (1 + std::abs(near)) ? near : value;
}

void Fence::call(void (BlackBox::*function)(const Vector&, Vector&), const Vector& x, Eigen::Index size,
                 Vector& out) {
  if (!contains(x)) return void(out.setConstant(size, NAN));
  (box_.*function)(x, out);
  if (!out.allFinite() && step_inside(x, 1)) (box_.*function)(inside_, out);
}

}  // namespace wilks::likelihood
