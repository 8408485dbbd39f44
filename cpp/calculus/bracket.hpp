// What is known for certain about the root of an increasing function, and the steps that need no more.
#pragma once

#include "calculus/doubles.hpp"

namespace wilks::calculus {

class Bracket {
 public:
  Bracket() = default;
  Bracket(double lower, double upper, bool discrete);

  // The root is at or below `point` if `reached`, else above. If not `certain`, that is only presumed.
  void narrow(double point, bool reached, bool certain);
  // Whether no point is left to try.
  bool closed() const { return !(first_ <= last_); }
  // Once closed; NaN if it rests on a presumption.
  double root() const;

  bool contains(double point) const { return first_ <= point && point <= last_; }
  bool two_sided() const { return below_.tried && above_.tried; }
  // The nearest point that is left to try.
  double admit(double point) const { return std::clamp(discrete_ ? std::ceil(point) : point, first_, last_); }

  // The finite bound nearest to a point, or NaN.
  double nearest_bound(double point) const;
  // A point to begin with, for want of a guess.
  double default_start() const;
  // Halves the bracket in the log of the distance from a bound or zero; towards those and infinity, it
  // gallops.
  double divide();
  // Halves the number of doubles in the bracket.
  double bisect() const { return admit(from_ordinal(ordinal(first_) / 2 + ordinal(last_) / 2)); }

 private:
  struct End {
    double point;
    bool tried;
    bool certain;
  };

  double next_to(double point, double direction) const;

  double lower_, upper_;
  bool discrete_;
  End below_, above_;
  double first_, last_;  // the least and the greatest point left to try
  double gallop_;
};

}  // namespace wilks::calculus
