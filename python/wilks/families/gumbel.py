from math import pi, sqrt

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from ..special import log1mexp
from ._formulas import given_or
from ._rules import LOG_EXPONENTIAL


@family(loc=real, scale=positive)
def Gumbel(y: Value, loc: Value, scale: Value) -> Value:
    """The Gumbel distribution of maxima."""
    z = (y - loc) / scale
    return -z - np.exp(-z) - np.log(scale)


Gumbel.formula_law.gauss_rule = lambda p: [(p["loc"] - z * p["scale"], w) for z, w in LOG_EXPONENTIAL]


def log_rise(z: Value) -> Value:
    """``log(1 - exp(-exp(z)))``, also where ``exp(z)`` underflows or overflows."""
    return np.where(z < -30, z - np.exp(z) / 2, np.where(z > 700, 0, log1mexp(-np.exp(z))))


@Gumbel.define
def logcdf(y: Value, loc: Value, scale: Value) -> Value:
    return -np.exp(-((y - loc) / scale))


@Gumbel.define
def logsf(y: Value, loc: Value, scale: Value) -> Value:
    return log_rise(-((y - loc) / scale))


@Gumbel.define
def ppf(p: Value, loc: Value, scale: Value) -> Value:
    return loc - scale * np.log(-np.log(p))


@Gumbel.define
def isf(q: Value, loc: Value, scale: Value) -> Value:
    return loc - scale * np.log(-np.log1p(-q))


@Gumbel.define
def mean(loc: Value, scale: Value) -> Value:
    return loc + np.euler_gamma * scale


@Gumbel.define
def std(scale: Value) -> Value:
    return pi / sqrt(6) * scale


@Gumbel.define
def start(y: Value, scale: Value) -> Value:
    # The best location for the scale of the moments, with an exponent that cannot overflow.
    scale = given_or(scale, y.std() * (sqrt(6) / pi))
    return {"loc": y.min() - scale * np.log(np.exp((y.min() - y) / scale).mean()), "scale": scale}


@Gumbel.define
def to_scipy(stats: Value, loc: Value, scale: Value) -> Value:
    return stats.gumbel_r(loc, scale)
