// A black box as a likelihood. Its calls are the whole cost, so each derivative has a cheap way, which checks
// itself, and a careful way for when that check fails.
#pragma once

#include <optional>

#include "likelihood/differences.hpp"
#include "likelihood/likelihood.hpp"

namespace wilks::likelihood {

// The coordinates are the parameters themselves.
class BlackBoxLikelihood final : public Likelihood {
 public:
  explicit BlackBoxLikelihood(BlackBox& box);

  double observations() const override { return std::max(1.0, static_cast<double>(box_.term_count())); }
  void evaluate(const Vector& x, Order order, Evaluation& at) override;
  void stiffness(const Vector& x, Vector& out) override;
  void information(const Vector& x, optimize::Information kind, Matrix& out) override;
  void add_scores(const Vector& x, ClusterSums& sums) override;
  double resolution(const Vector& x, int i) const override;
  bool is_degenerate(const Vector& x) override;

  // A row for each observation.
  Matrix scores(const Vector& x);

  // For each parameter, the slope times the way from the start, relative to the value.
  Eigen::ArrayXd momentum(const Vector& x);

  // Whether the value goes on rising along the ray from the start through x.
  bool rises_beyond(const Vector& x);

  bool has_kink(const Vector& x, int i);

 private:
  // The rises from the centre to a fine step on either side.
  struct Pair {
    double step, ahead, behind;
  };

  // What is known about the scale of one parameter.
  struct Scale {
    double step;               // of a line
    double fine_step;          // of a difference of two points
    double fine_bend = 0;      // expected over that, in units of the noise; 0 if only a line will do
    double resolution = 0;     // that the noise leaves
    std::optional<Line> line;  // through the centre
    std::optional<Pair> pair;
  };

  // How far the work at the centre has come.
  struct Progress {
    bool gradient = false, forward = false, noise = false, hessian = false;
  };

  bool move_to(const Vector& x);
  const Line& line(int i);
  const Pair& pair(int i);
  double scatter_of_pairs();
  void measure_noise();
  void find_gradient();
  double slope(int i);
  void difference_forward();
  bool difference_forward(int i);
  bool try_quick_hessian();
  void find_hessian();

  BlackBox& box_;
  Differences differences_;
  std::vector<Scale> scales_;
  Progress done_;
  Evaluation centre_;
  Matrix ahead_;  // the user's gradient, a fine step ahead on each axis
  Vector steps_ahead_, point_, gradient_;
};

}  // namespace wilks::likelihood
