"""The functions of NumPy and scipy.special in terms of the core's operations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from math import inf, log, pi, sqrt

import numpy as np

from . import special
from ._errors import TraceError
from ._expr import RULES, Expr, Value, apply

_SAME_NAME = """add subtract multiply divide negative power sign floor minimum maximum less less_equal equal
    not_equal sqrt exp expm1 log log1p logaddexp expit sin cos tan arctan arctan2 arcsin sinh cosh tanh
    arcsinh erf ndtr ndtri gammaln log_ndtr""".split()  # noqa: SIM905
_SUMMARIES = ("sum", "min", "max", "mean", "std", "var", "median", "quantile")


def _round_half_even(x: Value) -> Value:
    below = np.floor(x)
    return below + np.where(x - below == 0.5, below % 2, x - below > 0.5)


def _where(condition: Value, *branches: Value) -> Value:
    if len(branches) != 2:
        raise TraceError("a traced value has no indices; write np.where(condition, a, b)")
    return apply("where", condition, *branches)


def _unsigned(x: Value) -> Value:
    """`abs` with a slope of 1 at zero, through which a smooth even function keeps its curvature."""
    return np.where(x < 0, -x, x)


def _hypot(x: Value, y: Value) -> Value:
    x_is_larger = abs(x) > abs(y)
    larger, smaller = _where(x_is_larger, x, y), _where(x_is_larger, y, x)
    return abs(larger) * np.sqrt(1 + np.where(larger == 0, smaller, smaller / larger) ** 2)


def _gamma_sign(x: Value) -> Value:
    return np.where(x > 0, 1, 1 - 2 * (np.floor(x) % 2))


def _gamma(x: Value) -> Value:
    return _gamma_sign(x) * np.exp(special.gammaln(x))


def _pochhammer(x: Value, m: Value) -> Value:
    return _gamma_sign(x + m) * _gamma_sign(x) * np.exp(special.gammaln(x + m) - special.gammaln(x))


def _erfinv(x: Value) -> Value:
    # Rounding 1 - x loses the digits of a small x, which one step of Newton's method restores.
    rough = np.where(x < 0, -1, 1) * -special.ndtri((1 - _unsigned(x)) / 2) / sqrt(2)
    polished = rough - (apply("erf", rough) - x) * np.exp(rough * rough) * (sqrt(pi) / 2)
    return np.where(abs(x) < 0.5, polished, rough)


def _i0e(x: Value) -> Value:
    return np.exp(special.log_i0e(_unsigned(x)))


def _i1e(x: Value) -> Value:
    # I1 / I0 is one plus the slope of log_i0e, which cancels near zero.
    fraction = reduce(lambda rest, k: x / (2 * k + x * rest), range(5, 0, -1), 0)
    return _i0e(x) * np.where(abs(x) < 0.1, fraction, np.sign(x) * (1 + apply("log_i0e", abs(x), index=1)))


def _clip(
    x: Value, a_min: Value = None, a_max: Value = None, *, min: Value = None, max: Value = None
) -> Value:
    for end, limit in ((a_min, np.maximum), (min, np.maximum), (a_max, np.minimum), (max, np.minimum)):
        x = x if end is None else limit(x, end)
    return x


def _select(condlist: Sequence[Value], choicelist: Sequence[Value], default: Value = 0) -> Value:
    pairs = reversed(list(zip(condlist, choicelist, strict=True)))
    return reduce(lambda rest, pair: np.where(pair[0], pair[1], rest), pairs, default)


def _box_cox_of_log(logarithm: Value, power: Value) -> Value:
    return logarithm * special.expm1_ratio(power * logarithm)


def _ndtr(x: Value) -> Value:
    return apply("ndtr", x)


RULES.update({name: partial(apply, name) for name in _SAME_NAME})
RULES.update({name: getattr(Expr, name) for name in _SUMMARIES})
RULES.update(
    absolute=partial(apply, "abs"),
    fabs=partial(apply, "abs"),
    float_power=partial(apply, "power"),
    positive=lambda x: x,
    real=lambda x: x,  # np.var calls it in newer versions
    reciprocal=lambda x: 1 / x,
    square=lambda x: x * x,
    cbrt=lambda x: np.sign(x) * abs(x) ** (1 / 3),
    hypot=_hypot,
    ceil=lambda x: -np.floor(-x),
    trunc=lambda x: np.sign(x) * np.floor(abs(x)),
    rint=_round_half_even,
    round=lambda x, decimals=0: _round_half_even(x * 10.0**decimals) / 10.0**decimals,
    floor_divide=lambda x, y: np.floor(x / y),
    remainder=lambda x, y: x - y * np.floor(x / y),
    copysign=lambda x, y: np.where(y < 0, -abs(x), abs(x)),
    heaviside=lambda x, at_zero: np.where(x == 0, at_zero, (np.sign(x) + 1) / 2),
    fmin=lambda x, y: np.where((x < y) | (y != y), x, y),
    fmax=lambda x, y: np.where((x > y) | (y != y), x, y),
    greater=lambda x, y: y < x,
    greater_equal=lambda x, y: y <= x,
    isnan=lambda x: x != x,
    isinf=lambda x: abs(x) == inf,
    isfinite=lambda x: abs(x) < inf,
    bitwise_and=lambda x, y: x * y,
    bitwise_or=partial(apply, "maximum"),
    bitwise_xor=lambda x, y: x != y,
    invert=lambda x: x == 0,
    logical_and=lambda x, y: (x != 0) & (y != 0),
    logical_or=lambda x, y: (x != 0) | (y != 0),
    logical_xor=lambda x, y: (x != 0) != (y != 0),
    logical_not=lambda x: x == 0,
    exp2=lambda x: np.exp(log(2) * x),
    log2=lambda x: np.log(x) / log(2),
    log10=lambda x: np.log(x) / log(10),
    arccos=lambda x: 2 * np.arctan2(np.sqrt(1 - x), np.sqrt(1 + x)),
    arccosh=lambda x: 2 * np.arcsinh(np.sqrt((x - 1) / 2)),
    arctanh=lambda x: (np.log1p(x) - np.log1p(-x)) / 2,
    deg2rad=lambda x: x * (pi / 180),
    radians=lambda x: x * (pi / 180),
    rad2deg=lambda x: x * (180 / pi),
    degrees=lambda x: x * (180 / pi),
    where=_where,
    clip=_clip,
    select=_select,
    polyval=lambda coefficients, x: reduce(lambda total, c: total * x + c, coefficients, 0),
    zeros_like=lambda x, dtype=None: x.trace.lift(0),
    ones_like=lambda x, dtype=None: x.trace.lift(1),
    full_like=lambda x, fill_value, dtype=None: x.trace.lift(fill_value),
    # scipy.special
    exp10=lambda x: np.exp(log(10) * x),
    exprel=special.expm1_ratio,
    logit=special.logit,
    log_expit=lambda x: -special.softplus(-x),
    xlogy=special.xlogy,
    xlog1py=special.xlog1py,
    entr=lambda x: -special.xlogy(x, x),
    rel_entr=lambda x, y: special.xlogy(x, x / y),
    kl_div=special.deviance,
    boxcox=lambda x, power: _box_cox_of_log(np.log(x), power),
    boxcox1p=lambda x, power: _box_cox_of_log(np.log1p(x), power),
    inv_boxcox=lambda x, power: np.exp(x * special.log1p_ratio(power * x)),
    erfc=lambda x: 2 * _ndtr(-sqrt(2) * x),
    erfcx=lambda x: 2 * np.exp(special.log_ndtr_scaled(-sqrt(2) * x)),
    erfinv=_erfinv,
    erfcinv=lambda x: -special.ndtri(x / 2) / sqrt(2),
    gamma=_gamma,
    rgamma=lambda x: 1 / _gamma(x),
    loggamma=lambda x: np.where(x > 0, special.gammaln(x), np.nan),
    psi=partial(apply, "gammaln", index=1),
    poch=_pochhammer,
    betaln=special.betaln,
    beta=lambda a, b: np.exp(special.betaln(a, b)),
    binom=lambda n, k: np.exp(-special.betaln(n - k + 1, k + 1)) / (n + 1),
    gammainc=lambda a, x: np.exp(special.log_gamma_lower(a, np.log(x))),
    gammaincc=lambda a, x: np.exp(special.log_gamma_upper(a, np.log(x))),
    betainc=lambda a, b, x: np.exp(special.log_beta_lower(a, b, special.logit(x))),
    betaincc=lambda a, b, x: np.exp(special.log_beta_lower(b, a, -special.logit(x))),
    i0=lambda x: np.exp(special.log_i0e(_unsigned(x)) + _unsigned(x)),
    i0e=_i0e,
    i1=lambda x: _i1e(x) * np.exp(_unsigned(x)),
    i1e=_i1e,
    _zeta=lambda s, q: q**-s + np.exp(special.log_zeta(s, q + 1)),
    _riemann_zeta=lambda s: np.exp(special.log_zeta(s, 1)),
)
