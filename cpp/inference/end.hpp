#pragma once

#include <cmath>

namespace wilks::inference {

// How an end of an interval came about. From `undefined` on, its value is NaN.
enum class Reach {
  crossing,   // the profile falls to the cut there
  open,       // it is still above the cut at the end of the quantity's range: a bound, a limit or infinity
  singular,   // it runs into a singularity first, so that nothing on this side is ruled out
  undefined,  // the estimate itself has no meaning
  failed,     // no end could be verified
  higher,     // the profile has led to a higher maximum than the fit's
};

struct End {
  double value = NAN;
  Reach reach = Reach::failed;
  bool wraps = false;  // the quantity passes through infinity there, and comes back from the other side
};

struct Ends {
  End low, high;

  const End& towards(int direction) const { return direction < 0 ? low : high; }
};

// The log-likelihood at the estimate and at the ends.
struct Levels {
  double top = 0, cut = 0;
  double ceiling = 0;  // a value above it is higher than the top by more than rounding
};

}  // namespace wilks::inference
