// The kernels that the source files of this folder contribute to the table.
#pragma once

#include <span>

#include "kernels/kernels.hpp"

namespace wilks::kernels::WILKS_ISA {

std::span<const MapKernel> arithmetic_maps();
std::span<const MapKernel> function_maps();
std::span<const ReduceKernel> reductions();
MatrixKernels matrices();
Wideners wideners();

}  // namespace wilks::kernels::WILKS_ISA
