from math import pi, sqrt

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from ..special import logit, softplus
from ._rules import LOGISTIC


@family(loc=real, scale=positive)
def Logistic(y: Value, loc: Value, scale: Value) -> Value:
    """The logistic distribution."""
    z = (y - loc) / scale
    return z - 2 * softplus(z) - np.log(scale)


Logistic.formula_law.gauss_rule = lambda p: [(p["loc"] + z * p["scale"], w) for z, w in LOGISTIC]


@Logistic.define
def logcdf(y: Value, loc: Value, scale: Value) -> Value:
    return -softplus(-((y - loc) / scale))


@Logistic.define
def logsf(y: Value, loc: Value, scale: Value) -> Value:
    return -softplus((y - loc) / scale)


@Logistic.define
def ppf(p: Value, loc: Value, scale: Value) -> Value:
    return loc + scale * logit(p)


@Logistic.define
def isf(q: Value, loc: Value, scale: Value) -> Value:
    return loc - scale * logit(q)


@Logistic.define
def mean(loc: Value) -> Value:
    return loc


@Logistic.define
def std(scale: Value) -> Value:
    return pi / sqrt(3) * scale


@Logistic.define
def start(y: Value) -> Value:
    return {"loc": y.mean(), "scale": y.std() * (sqrt(3) / pi)}


@Logistic.define
def to_scipy(stats: Value, loc: Value, scale: Value) -> Value:
    return stats.logistic(loc, scale)
