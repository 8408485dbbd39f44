#include "multivariate/fit.hpp"

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <new>

#include "estimate/ascent.hpp"

namespace wilks::multivariate {
namespace {

class TooLarge : public std::bad_alloc {
 public:
  explicit TooLarge(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

// That of the machine, or of the container if it has less.
double memory_in_bytes() {
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

void require_room_for_square(const std::string& what, double side, double copies) {
  static const double available = memory_in_bytes();
  const double bytes = side * side * sizeof(double);
  if (copies * bytes <= available) return;
  char sizes[200];
  std::snprintf(
      sizes, sizeof sizes,
      " is %.0f by %.0f and takes %.1f GB, or %.1f GB with its working copies, but there are %.1f GB "
      "of memory",
      side, side, bytes / 1e9, copies * bytes / 1e9, available / 1e9);
  throw TooLarge(what + sizes);
}

void require_room_to_search(double parameters, double estimates) {
  if (parameters == 0) return;
  const double ratio = estimates / parameters;
  require_room_for_square("this fit has to iterate, and its Hessian", parameters,
                          10 + 2 * ratio * (1 + ratio));
}

Result ascend(likelihood::Likelihood& likelihood, const Vector& start, const Procedure& procedure) {
  estimate::AscentOptions options;
  options.procedure = procedure;
  options.keep_history = true;
  Result result;
  estimate::Ascent().run(likelihood, start, options, result);
  return result;
}

Result exact_result(Status status, double loglik, Vector estimates, Vector errors) {
  Result result;
  result.status = status;
  result.value = result.loglik = loglik;
  result.history.push_back(loglik);
  result.history.insert(result.history.end(), estimates.begin(), estimates.end());
  result.estimates = std::move(estimates);
  result.errors = std::move(errors);
  return result;
}

Result no_estimate(Status status, std::int64_t estimates, Flaw flaw, std::vector<int> columns) {
  Result result;
  result.status = status;
  result.estimates = result.errors = Vector::Constant(estimates, NAN);
  result.flaw = flaw;
  result.columns = std::move(columns);
  result.form_correlation = [estimates] { return Matrix::Constant(estimates, estimates, NAN); };
  return result;
}

}  // namespace wilks::multivariate
