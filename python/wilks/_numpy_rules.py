"""The functions of NumPy and scipy.special in terms of the core's operations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from math import inf, log, pi, sqrt

import numpy as np

from . import special
from ._expr import RULES, Expr, Value, apply

_SAME_NAME = """add subtract multiply divide negative power sign floor minimum maximum less less_equal equal
    not_equal where sqrt exp expm1 log log1p logaddexp expit sin cos tan arctan arctan2 arcsin sinh cosh tanh
    arcsinh erf ndtr ndtri gammaln log_ndtr""".split()  # noqa: SIM905
_SUMMARIES = ("sum", "min", "max", "mean", "std", "var", "median", "quantile")


def _round_half_even(x: Value) -> Value:
    nearest = np.floor(x + 0.5)
    return nearest - (nearest - x == 0.5) * (nearest % 2)


def _gamma(x: Value) -> Value:
    return np.where(x > 0, 1, 1 - 2 * (np.floor(x) % 2)) * np.exp(special.gammaln(x))


def _i1e(x: Value) -> Value:
    return np.sign(x) * np.exp(special.log_i0e(abs(x))) * (1 + apply("log_i0e", abs(x), index=1))


def _clip(x: Value, low: Value = None, high: Value = None) -> Value:
    return np.minimum(np.maximum(x, -inf if low is None else low), inf if high is None else high)


def _select(conditions: Sequence[Value], choices: Sequence[Value], default: Value = 0) -> Value:
    pairs = reversed(list(zip(conditions, choices, strict=True)))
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
    reciprocal=lambda x: 1 / x,
    square=lambda x: x * x,
    cbrt=lambda x: np.sign(x) * abs(x) ** (1 / 3),
    hypot=lambda x, y: np.sqrt(x * x + y * y),
    ceil=lambda x: -np.floor(-x),
    trunc=lambda x: np.sign(x) * np.floor(abs(x)),
    rint=_round_half_even,
    floor_divide=lambda x, y: np.floor(x / y),
    remainder=lambda x, y: x - y * np.floor(x / y),
    copysign=lambda x, y: np.where(y < 0, -abs(x), abs(x)),
    heaviside=lambda x, at_zero: np.where(x == 0, at_zero, x > 0),
    fmin=lambda x, y: np.where((x < y) | (y != y), x, y),
    fmax=lambda x, y: np.where((x > y) | (y != y), x, y),
    greater=lambda x, y: y < x,
    greater_equal=lambda x, y: y <= x,
    isnan=lambda x: x != x,
    isinf=lambda x: abs(x) == inf,
    isfinite=lambda x: abs(x) < inf,
    bitwise_and=lambda x, y: x * y,
    bitwise_or=partial(apply, "maximum"),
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
    clip=_clip,
    select=_select,
    polyval=lambda coefficients, x: reduce(lambda total, c: total * x + c, coefficients, 0),
    zeros_like=lambda x: x.trace.lift(0),
    ones_like=lambda x: x.trace.lift(1),
    full_like=lambda x, value: x.trace.lift(value),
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
    erfcinv=lambda x: -special.ndtri(x / 2) / sqrt(2),
    gamma=_gamma,
    rgamma=lambda x: 1 / _gamma(x),
    loggamma=lambda x: np.where(x > 0, special.gammaln(x), np.nan),
    psi=partial(apply, "gammaln", index=1),
    poch=lambda x, m: _gamma(x + m) / _gamma(x),
    betaln=special.betaln,
    beta=lambda a, b: np.exp(special.betaln(a, b)),
    binom=lambda n, k: np.exp(-special.betaln(n - k + 1, k + 1)) / (n + 1),
    gammainc=lambda a, x: np.exp(special.log_gamma_lower(a, np.log(x))),
    gammaincc=lambda a, x: np.exp(special.log_gamma_upper(a, np.log(x))),
    betainc=lambda a, b, x: np.exp(special.log_beta_lower(a, b, special.logit(x))),
    betaincc=lambda a, b, x: np.exp(special.log_beta_lower(b, a, -special.logit(x))),
    i0=lambda x: np.exp(special.log_i0e(abs(x)) + abs(x)),
    i0e=lambda x: np.exp(special.log_i0e(abs(x))),
    i1=lambda x: _i1e(x) * np.exp(abs(x)),
    i1e=_i1e,
    _zeta=lambda s, q: np.exp(special.log_zeta(s, q)),
    _riemann_zeta=lambda s: np.exp(special.log_zeta(s, 1)),
)
