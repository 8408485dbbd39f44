// The operations of an expression graph. Maps and jets carry the names of their kernels.
#pragma once

#include <cstdint>
#include <string_view>

namespace wilks::graph {

enum class OpKind : std::uint8_t {
  leaf,
  map,        // row by row
  jet,        // row by row, and carries its own derivatives
  reduction,  // from rows to one number
  binder,     // integrates or solves over a variable
};

// X(name, kind, arity)
#define WILKS_OPS(X)                                                                                  \
  X(constant, leaf, 0)                                                                                \
  X(parameter, leaf, 0) /* one number that changes during a fit */                                    \
  X(setting, leaf, 0)   /* one number that stays as it is during a fit */                             \
  X(column, leaf, 0)                                                                                  \
  X(predictor, leaf, 0) /* for each row, a combination of coefficients that the graph does not see */ \
  X(variable, leaf, 0)  /* what a binder runs over; its index is the level of nesting */              \
  X(add, map, 2)                                                                                      \
  X(subtract, map, 2)                                                                                 \
  X(multiply, map, 2)                                                                                 \
  X(divide, map, 2)                                                                                   \
  X(negative, map, 1)                                                                                 \
  X(guarded_multiply, map, 2) /* 0 where the first factor is, even if the second is NaN */            \
  X(abs, map, 1)                                                                                      \
  X(sign, map, 1)                                                                                     \
  X(floor, map, 1)                                                                                    \
  X(minimum, map, 2)                                                                                  \
  X(maximum, map, 2)                                                                                  \
  X(less, map, 2)                                                                                     \
  X(less_equal, map, 2)                                                                               \
  X(equal, map, 2)                                                                                    \
  X(not_equal, map, 2)                                                                                \
  X(where, map, 3)                                                                                    \
  X(sqrt, map, 1)                                                                                     \
  X(exp, map, 1)                                                                                      \
  X(expm1, map, 1)                                                                                    \
  X(log, map, 1)                                                                                      \
  X(log1p, map, 1)                                                                                    \
  X(log1pmx, map, 1)                                                                                  \
  X(log1mexp, map, 1)                                                                                 \
  X(softplus, map, 1)                                                                                 \
  X(logaddexp, map, 2)                                                                                \
  X(expit, map, 1)                                                                                    \
  X(power, map, 2)                                                                                    \
  X(sin, map, 1)                                                                                      \
  X(cos, map, 1)                                                                                      \
  X(tan, map, 1)                                                                                      \
  X(arctan, map, 1)                                                                                   \
  X(arctan2, map, 2)                                                                                  \
  X(arcsin, map, 1)                                                                                   \
  X(sinh, map, 1)                                                                                     \
  X(cosh, map, 1)                                                                                     \
  X(tanh, map, 1)                                                                                     \
  X(arcsinh, map, 1)                                                                                  \
  X(erf, map, 1)                                                                                      \
  X(ndtr, map, 1)                                                                                     \
  X(ndtri, map, 1)                                                                                    \
  X(deviance, map, 2) /* x log(x/m) + m - x */                                                        \
  X(gammaln, jet, 1)                                                                                  \
  X(stirling_error, jet, 1)                                                                           \
  X(log1p_ratio, jet, 1)                                                                              \
  X(expm1_ratio, jet, 1)                                                                              \
  X(log_ndtr, jet, 1)                                                                                 \
  X(log_ndtr_scaled, jet, 1)                                                                          \
  X(log_i0e, jet, 1)                                                                                  \
  X(log_gamma_lower, jet, 2)                                                                          \
  X(log_gamma_upper, jet, 2)                                                                          \
  X(log_beta_lower, jet, 3)                                                                           \
  X(log_zeta, jet, 2)                                                                                 \
  X(sum, reduction, 1) /* weighted, like the quantile */                                              \
  X(min, reduction, 1)                                                                                \
  X(max, reduction, 1)                                                                                \
  X(quantile, reduction, 2) /* values, probability */                                                 \
  X(log_mass, binder, 3)    /* lower, upper, log-density */                                           \
  X(expectation, binder, 4) /* lower, upper, log-density, factor */                                   \
  X(root, binder, 5)        /* lower, upper, guess, increasing function, its slope */

enum class Op : std::uint8_t {
#define WILKS_ENUMERATE(name, kind, arity) name,
  WILKS_OPS(WILKS_ENUMERATE)
#undef WILKS_ENUMERATE
};

struct OpInfo {
  const char* name;
  OpKind kind;
  int arity;
};

inline constexpr OpInfo kOps[] = {
#define WILKS_DESCRIBE(name, kind, arity) {#name, OpKind::kind, arity},
    WILKS_OPS(WILKS_DESCRIBE)
#undef WILKS_DESCRIBE
};

constexpr const OpInfo& info(Op op) { return kOps[static_cast<int>(op)]; }

// A binder's arguments from this one on are its body, in which the variable is bound.
constexpr int first_body_argument(Op op) { return op == Op::root ? 3 : 2; }

}  // namespace wilks::graph
