from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from .._renamed import limit
from ._rules import LOG_EXPONENTIAL


@family(scale=positive, support=(0, inf))
def Exponential(y: Value, scale: Value) -> Value:
    """The exponential distribution with mean `scale`."""
    return -y / scale - np.log(scale)


Exponential.formula_law.gauss_rule = lambda p: [(p["scale"] * np.exp(z), w) for z, w in LOG_EXPONENTIAL]


@Exponential.define
def logsf(y: Value, scale: Value) -> Value:
    return -y / scale


@Exponential.define
def ppf(p: Value, scale: Value) -> Value:
    return -scale * np.log1p(-p)


@Exponential.define
def isf(q: Value, scale: Value) -> Value:
    return -scale * np.log(q)


@Exponential.define
def mean(scale: Value) -> Value:
    return scale


@Exponential.define
def std(scale: Value) -> Value:
    return scale


@Exponential.define
def closed_form(y: Value) -> Value:
    return {"scale": y.mean()}


@Exponential.define
def to_scipy(stats: Value, scale: Value) -> Value:
    return stats.expon(0, scale)


def as_limit() -> Value:
    """Of a family whose `shape` and `scale` grow together, with the mean as their ratio."""
    at = {"shape": inf, "scale": inf}
    return limit(Exponential, at, lambda mean: {"shape": 100, "scale": 100 * mean}, scale="mean")
