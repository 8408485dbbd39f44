from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ..special import gammaln
from . import gev, gumbel
from ._rules import LOG_EXPONENTIAL


@family(shape=positive, scale=positive, support=(0, inf))
def Weibull(y: Value, shape: Value, scale: Value) -> Value:
    """The Weibull distribution with survival ``exp(-(y / scale)**shape)``."""
    z = shape * np.log(y / scale)
    return np.log(shape) + z - np.exp(z) - np.log(y)


Weibull.formula_law.gauss_rule = lambda p: [
    (p["scale"] * np.exp(z / p["shape"]), w) for z, w in LOG_EXPONENTIAL
]


@Weibull.define
def logcdf(y: Value, shape: Value, scale: Value) -> Value:
    return gumbel.log_rise(shape * np.log(y / scale))


@Weibull.define
def logsf(y: Value, shape: Value, scale: Value) -> Value:
    return -np.exp(shape * np.log(y / scale))


@Weibull.define
def ppf(p: Value, shape: Value, scale: Value) -> Value:
    return scale * (-np.log1p(-p)) ** (1 / shape)


@Weibull.define
def isf(q: Value, shape: Value, scale: Value) -> Value:
    return scale * (-np.log(q)) ** (1 / shape)


@Weibull.define
def mean(shape: Value, scale: Value) -> Value:
    return scale * np.exp(gammaln(1 + 1 / shape))


@Weibull.define
def std(shape: Value, scale: Value) -> Value:
    return gev.std(scale / shape, -1 / shape)  # that of its mirror image


@Weibull.define
def start(y: Value, shape: Value) -> Value:
    mirrored = gumbel.start(-np.log(y), None if shape is None else 1 / shape)
    return {"shape": 1 / mirrored["scale"], "scale": np.exp(-mirrored["loc"])}


@Weibull.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.weibull_min(shape, 0, scale)
