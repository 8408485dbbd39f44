from math import log, sqrt

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from ._formulas import given_or


@family(loc=real, scale=positive, kinks=("loc",))
def Laplace(y: Value, loc: Value, scale: Value) -> Value:
    """The double exponential distribution. The estimate of `loc` is the median, without a standard error."""
    return -abs(y - loc) / scale - np.log(2 * scale)


def _standard_logcdf(z: Value) -> Value:
    return np.where(z < 0, z - log(2), np.log1p(-0.5 * np.exp(-z)))


def _standard_ppf(p: Value) -> Value:
    return np.where(p < 0.5, np.log(2 * p), -np.log(2 * (1 - p)))


@Laplace.define
def logcdf(y: Value, loc: Value, scale: Value) -> Value:
    return _standard_logcdf((y - loc) / scale)


@Laplace.define
def logsf(y: Value, loc: Value, scale: Value) -> Value:
    return _standard_logcdf(-((y - loc) / scale))


@Laplace.define
def ppf(p: Value, loc: Value, scale: Value) -> Value:
    return loc + scale * _standard_ppf(p)


@Laplace.define
def isf(q: Value, loc: Value, scale: Value) -> Value:
    return loc - scale * _standard_ppf(q)


@Laplace.define
def mean(loc: Value) -> Value:
    return loc


@Laplace.define
def std(scale: Value) -> Value:
    return sqrt(2) * scale


@Laplace.define
def closed_form(y: Value, loc: Value) -> Value:
    loc = given_or(loc, y.median())
    return {"loc": loc, "scale": abs(y - loc).mean()}


@Laplace.define
def to_scipy(stats: Value, loc: Value, scale: Value) -> Value:
    return stats.laplace(loc, scale)
