"""Functions for writing families that stay accurate, with their derivatives, where the textbook forms cancel.

They take traced values, numbers and arrays.
"""

from __future__ import annotations

from math import log, pi

import numpy as np

from ._evaluate import evaluate
from ._expr import Value, apply

LOG_SQRT_2PI = 0.5 * log(2 * pi)


def _core_op(op: str, *args: Value) -> Value:
    return evaluate(apply, (op,), *args, pure=True)


def log1pmx(x: Value) -> Value:
    """``log1p(x) - x``."""
    return _core_op("log1pmx", x)


def log1p_ratio(x: Value) -> Value:
    """``log1p(x) / x``, which is 1 at 0."""
    return _core_op("log1p_ratio", x)


def expm1_ratio(x: Value) -> Value:
    """``expm1(x) / x``, which is 1 at 0."""
    return _core_op("expm1_ratio", x)


def log1mexp(x: Value) -> Value:
    """``log(1 - exp(x))``: from the log of one tail to that of the other."""
    return _core_op("log1mexp", x)


def softplus(x: Value) -> Value:
    """``log(1 + exp(x))``."""
    return _core_op("softplus", x)


def logit(p: Value) -> Value:
    """``log(p / (1 - p))``."""
    return evaluate(_logit, (), p, pure=True)


def _logit(p: Value) -> Value:
    return np.log(p) - np.log1p(-p)


def xlogy(x: Value, y: Value) -> Value:
    """``x * log(y)``, which is 0 where ``x`` is."""
    return _core_op("guarded_multiply", x, _core_op("log", y))


def xlog1py(x: Value, y: Value) -> Value:
    """``x * log1p(y)``, which is 0 where ``x`` is."""
    return _core_op("guarded_multiply", x, _core_op("log1p", y))


def deviance(x: Value, m: Value) -> Value:
    """``x * log(x / m) + m - x``: the part of a gamma, Poisson or binomial log-density that cancels."""
    return _core_op("deviance", x, m)


def gammaln(x: Value) -> Value:
    """The log of the absolute gamma function."""
    return _core_op("gammaln", x)


def stirling_error(x: Value) -> Value:
    """``gammaln(x) - (x - 1/2) * log(x) + x - log(2 * pi) / 2``."""
    return _core_op("stirling_error", x)


def log_factorial_rest(n: Value) -> Value:
    """``log(n!) - n * log(n) + n``: what `deviance` leaves of a factorial."""
    return evaluate(_log_factorial_rest, (), n, pure=True)


def _log_factorial_rest(n: Value) -> Value:
    return np.where(n == 0, 0, stirling_error(np.maximum(n, n == 0)) + 0.5 * np.log(n) + LOG_SQRT_2PI)


def betaln(a: Value, b: Value) -> Value:
    """The log of the beta function, for positive arguments of any sizes."""
    return evaluate(_betaln, (), a, b, pure=True)


def _betaln(a: Value, b: Value) -> Value:
    errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b)
    return errors - (a - 0.5) * np.log1p(b / a) - b * np.log1p(a / b) - 0.5 * np.log(b) + LOG_SQRT_2PI


def log_ndtr(x: Value) -> Value:
    """The log of the standard normal distribution function."""
    return _core_op("log_ndtr", x)


def log_ndtr_scaled(x: Value) -> Value:
    """``log_ndtr(x) + x**2 / 2``."""
    return _core_op("log_ndtr_scaled", x)


def ndtri(p: Value) -> Value:
    """The standard normal quantile."""
    return _core_op("ndtri", p)


def log_i0e(x: Value) -> Value:
    """``log(I0(x)) - x`` for the modified Bessel function and ``x >= 0``."""
    return _core_op("log_i0e", x)


def log_gamma_lower(a: Value, log_x: Value) -> Value:
    """The log of the regularised incomplete gamma function ``P(a, x)``."""
    return _core_op("log_gamma_lower", a, log_x)


def log_gamma_upper(a: Value, log_x: Value) -> Value:
    """The log of its complement ``Q(a, x)``."""
    return _core_op("log_gamma_upper", a, log_x)


def log_beta_lower(a: Value, b: Value, logit_x: Value) -> Value:
    """The log of the regularised incomplete beta function; its complement is that of ``(b, a, -logit_x)``."""
    return _core_op("log_beta_lower", a, b, logit_x)


def log_zeta(s: Value, q: Value) -> Value:
    """The log of the Hurwitz zeta function, for ``s > 1`` and ``q >= 1``."""
    return _core_op("log_zeta", s, q)
