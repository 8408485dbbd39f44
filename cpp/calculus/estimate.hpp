// What a rule reports about one integral over one piece of the range.
#pragma once

namespace wilks::calculus {

struct Estimate {
  double value;
  double magnitude;  // the integral of the absolute value; always finite
  double error;
};

}  // namespace wilks::calculus
