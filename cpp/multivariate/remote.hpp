// The sums that the multivariate normal needs of rows that are elsewhere. See engine/remote.hpp.
#pragma once

#include "engine/remote.hpp"
#include "multivariate/patterns.hpp"

namespace wilks::multivariate {

class Remote {
 public:
  virtual ~Remote() = default;

  // As in patterns.hpp.
  virtual Scatter scatter_of(const Sample& sample, const Matrix* whitener) = 0;
  virtual std::vector<Pattern> group_by_pattern(const Sample& sample) = 0;
};

inline Remote& remote_of(const Sample& sample) { return dynamic_cast<Remote&>(*sample.table().remote); }

}  // namespace wilks::multivariate
