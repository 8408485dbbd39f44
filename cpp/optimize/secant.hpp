// Directions that learn the curvature from the gradients alone: after each step, matrix * fall = step.
#pragma once

#include <deque>

#include "optimize/direction.hpp"

namespace wilks::optimize {

// Keeps the whole matrix.
class DenseSecant final : public Direction {
 public:
  enum class Update { bfgs, dfp };

  explicit DenseSecant(Update update) : update_(update) {}

  void restart(const Vector& diagonal) override;
  void propose(Search& search) override;
  void learn(const Vector& step, const Vector& fall) override;

 private:
  Update update_;
  Matrix inverse_;
  Vector image_;
};

// L-BFGS: the last few updates of a diagonal matrix, which is sized by the last step. With no memory, this
// is gradient ascent with Barzilai and Borwein's step.
class LimitedSecant final : public Direction {
 public:
  explicit LimitedSecant(std::size_t memory) : memory_(memory) {}

  void restart(const Vector& diagonal) override;
  void propose(Search& search) override;
  void learn(const Vector& step, const Vector& fall) override;

 private:
  struct Pair {
    Vector step, fall;
    double product, share = 0;
  };

  std::size_t memory_;
  std::deque<Pair> pairs_;  // the newest first
  Vector inverse_diagonal_;
  double size_ = 1;
};

}  // namespace wilks::optimize
