// The fit of a black box.
#pragma once

#include "estimate/subject.hpp"
#include "likelihood/black_box_likelihood.hpp"

namespace wilks::estimate {

class BlackBoxSubject : public Subject {
 public:
  explicit BlackBoxSubject(likelihood::BlackBox& box) : box_(box) {}

  likelihood::BlackBox& box() { return box_; }
  likelihood::BlackBoxLikelihood& likelihood(std::span<const int> limits = {}) final;

  // What is left open starts where the box does. Without a term for each observation, their number is NaN.
  const Estimate& search(const Vector& start, const Procedure& procedure) final;

 private:
  likelihood::BlackBox& box_;
  std::optional<likelihood::BlackBoxLikelihood> likelihood_;
  Estimate result_;
};

}  // namespace wilks::estimate
