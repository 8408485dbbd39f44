#include "multivariate/panel.hpp"

namespace wilks::multivariate {
namespace {

// An odd number of cache lines, so that the columns spread over the cache's sets.
std::ptrdiff_t stride_for(std::int64_t rows) {
  const std::int64_t lines = (std::min<std::int64_t>(rows, engine::kBlockRows) - 1) / kernels::kPadding + 1;
  return (lines | 1) * kernels::kPadding;
}

kernels::Jet stirling_jet() {
  static const kernels::Jet jet = kernels::find_jet("stirling_error");
  return jet;
}

}  // namespace

Panel::Panel(int columns, std::int64_t rows)
    : stride_(stride_for(rows)),
      storage_(columns * stride_ / engine::kRegisterStride + 1),
      pointers_(columns) {
  std::fill_n(storage_[0], columns * stride_, 0.0);
  for (int j = 0; j < columns; ++j) pointers_[j] = storage_[0] + j * stride_;
}

const Operations& operations() {
  static const Operations all;
  return all;
}

void stirling_error(double* out, const double* x, int n) {
  double* const outputs[kernels::kJetOutputs] = {out};
  stirling_jet()(outputs, &x, 0, 0, n);
}

std::array<double, 3> stirling_error(double x) {
  std::array<double, 3> jet;
  double* const outputs[kernels::kJetOutputs] = {&jet[0], &jet[1], &jet[2]};
  const double* argument = &x;
  stirling_jet()(outputs, &argument, 1, 2, 1);
  return jet;
}

}  // namespace wilks::multivariate
