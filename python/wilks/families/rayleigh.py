from math import inf, log, pi, sqrt

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from . import gumbel
from ._rules import LOG_EXPONENTIAL


@family(scale=positive, support=(0, inf))
def Rayleigh(y: Value, scale: Value) -> Value:
    """The length of a vector of two normals with mean zero and standard deviation `scale`."""
    return np.log(y) - 0.5 * (y / scale) ** 2 - 2 * np.log(scale)


Rayleigh.formula_law.gauss_rule = lambda p: [
    (p["scale"] * np.sqrt(2 * np.exp(z)), w) for z, w in LOG_EXPONENTIAL
]


@Rayleigh.define
def logcdf(y: Value, scale: Value) -> Value:
    return gumbel.log_rise(2 * np.log(y / scale) - log(2))


@Rayleigh.define
def logsf(y: Value, scale: Value) -> Value:
    return -0.5 * (y / scale) ** 2


@Rayleigh.define
def ppf(p: Value, scale: Value) -> Value:
    return scale * np.sqrt(-2 * np.log1p(-p))


@Rayleigh.define
def isf(q: Value, scale: Value) -> Value:
    return scale * np.sqrt(-2 * np.log(q))


@Rayleigh.define
def mean(scale: Value) -> Value:
    return sqrt(pi / 2) * scale


@Rayleigh.define
def std(scale: Value) -> Value:
    return sqrt(2 - pi / 2) * scale


@Rayleigh.define
def closed_form(y: Value) -> Value:
    return {"scale": np.hypot(y.mean(), y.std()) / sqrt(2)}


@Rayleigh.define
def to_scipy(stats: Value, scale: Value) -> Value:
    return stats.rayleigh(0, scale)
