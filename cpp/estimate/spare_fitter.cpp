#include "estimate/spare_fitter.hpp"

namespace wilks::estimate {
namespace {

// On more rows, a fitter gains nothing from being kept, and holds storage that grows with them.
constexpr std::int64_t kMostRows = 4096;

struct Spare {
  std::shared_ptr<Estimator> estimator;
  Fitter fitter{*estimator};
};

}  // namespace

Estimate fit_once(const std::shared_ptr<Estimator>& estimator, const likelihood::Data& data,
                  const FitOptions& options) {
  thread_local std::unique_ptr<Spare> kept;
  // It is taken, so that neither an exception nor a fit within a callback finds it half used.
  std::unique_ptr<Spare> spare = std::move(kept);
  if (!spare || spare->estimator != estimator) spare.reset(new Spare{estimator});
  Estimate result = spare->fitter.fit(data, options);
  if (data.table->rows <= kMostRows && data.designs.empty()) kept = std::move(spare);
  return result;
}

}  // namespace wilks::estimate
