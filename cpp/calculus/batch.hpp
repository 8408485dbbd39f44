// Applies a rule to a piece of the range, for the density and every factor at once.
#pragma once

#include "calculus/doubles.hpp"
#include "calculus/estimate.hpp"
#include "calculus/lobatto.hpp"
#include "calculus/survey.hpp"

namespace wilks::calculus {

// The distances from `from` to `to` along a ray.
struct Piece {
  enum class Rule {
    kLinear,       // a panel, even in the distance
    kLogarithmic,  // a panel, even in its log
    kRemainder,    // by a power law, from `from` to zero or infinity
    kRoughEnd,     // the same to zero, for a formula that rounds the distance to the anchor
    kTerms,        // the sum over the integers, both ends included
    kGregory,      // what that sum exceeds the integral by, on account of the end `from`
  };

  Rule rule;
  Ray ray;
  double from, to;

  bool is_panel() const { return rule == Rule::kLinear || rule == Rule::kLogarithmic; }
};

// A power law needs this many spacings of the doubles between its beginning and the anchor.
inline constexpr double kLeastRemainder = 256;
// One that runs to infinity must begin by this distance.
inline constexpr double kLastRemainder = kLargest * 0x1p-30;
// So many times nearer or farther than the mass, a power law is usually exact.
inline constexpr double kPowerLawRatio = 0x1p48;

// The points of several pieces, evaluated in one call.
class Batch {
 public:
  // Returns false if there is no room.
  bool add(const Piece& piece);
  void evaluate(Integrand& integrand);
  int size() const { return size_; }

  // The log of the largest mass that any point stands for.
  double log_peak() const;
  // Writes an estimate for each row of piece i, in units of exp(log_unit).
  void estimate(int i, double log_unit, std::span<Estimate> estimates) const;

 private:
  static constexpr int kMaxPieces = 16;

  Piece pieces_[kMaxPieces];
  int first_[kMaxPieces + 1];  // each piece's first point
  int size_ = 0;
  double points_[kMaxPoints];
  double log_jacobian_[kMaxPoints];
  const double* const* rows_ = nullptr;
};

}  // namespace wilks::calculus
