// Drawing rows with replacement, as weights for the rows where they lie.
#pragma once

#include "inference/replicates.hpp"
#include "likelihood/black_box.hpp"
#include "sampling/variates.hpp"

namespace wilks::inference {

class Reweighting {
 public:
  // Draws as many observations as the frequencies add up to. With `clusters`, numbered from 0 for each row,
  // it draws as many of those, and the rows keep their frequencies.
  Reweighting(std::vector<double> frequencies, std::vector<std::int64_t> clusters);

  std::int64_t rows() const { return std::ssize(frequencies_); }
  void draw(sampling::Random& random, std::vector<double>& weights) const;

 private:
  std::vector<double> frequencies_;
  std::vector<std::int64_t> clusters_;
  double weight_ = 1;  // of a draw
  sampling::Multinomial multinomial_;
};

// A black box that has a term for each observation. It is called on the calling thread alone.
class BlackBoxRedrawing final : public Resampling {
 public:
  BlackBoxRedrawing(likelihood::BlackBox& box, Reweighting reweighting);

  std::unique_ptr<Seat> seat() const override;
  bool allows_threads() const override { return false; }

 private:
  class Own;
  likelihood::BlackBox& box_;
  Reweighting reweighting_;
};

}  // namespace wilks::inference
