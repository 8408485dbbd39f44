// What each build of isa/ offers to the dispatch.
#pragma once

#include <array>
#include <span>

#include "kernels/kernels.hpp"

namespace wilks::kernels {

struct Table {
  std::array<std::span<const MapKernel>, 2> maps;
  std::span<const JetKernel> jets;
  std::span<const ReduceKernel> reductions;
  Wideners wideners;
  MatrixKernels matrices;
};

// Even these functions may use their instruction set, so only the chosen one is ever called.
namespace baseline {
Table table();
}
namespace avx2 {
Table table();
}
namespace avx512 {
Table table();
}

}  // namespace wilks::kernels
