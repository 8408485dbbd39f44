from math import sqrt

import numpy as np

from .._domains import real
from .._expr import Value
from .._family import family
from ._formulas import accurate_tail


@family(low=real, high=real, support=lambda low, high: (low, high))
def Uniform(y: Value, low: Value, high: Value) -> Value:
    """The uniform distribution. The estimates are the extremes of the sample, without standard errors."""
    return -np.log(high - low)


@Uniform.define
def logcdf(y: Value, low: Value, high: Value) -> Value:
    return accurate_tail(np.log((y - low) / (high - low)), np.log((high - y) / (high - low)))


@Uniform.define
def logsf(y: Value, low: Value, high: Value) -> Value:
    return logcdf(-y, -high, -low)


@Uniform.define
def ppf(p: Value, low: Value, high: Value) -> Value:
    return low + p * (high - low)


@Uniform.define
def isf(q: Value, low: Value, high: Value) -> Value:
    return high - q * (high - low)


@Uniform.define
def mean(low: Value, high: Value) -> Value:
    return low / 2 + high / 2


@Uniform.define
def std(low: Value, high: Value) -> Value:
    return (high - low) / sqrt(12)


@Uniform.define
def closed_form(y: Value) -> Value:
    return {"low": y.min(), "high": y.max()}


@Uniform.define
def start(y: Value) -> Value:
    margin = 0.1 * (y.max() - y.min())
    return {"low": y.min() - margin, "high": y.max() + margin}


@Uniform.define
def to_scipy(stats: Value, low: Value, high: Value) -> Value:
    return stats.uniform(low, high - low)
