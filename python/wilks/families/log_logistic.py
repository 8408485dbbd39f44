from math import inf, pi

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ..special import logit, softplus
from . import logistic
from ._rules import LOGISTIC


@family(shape=positive, scale=positive, support=(0, inf))
def LogLogistic(y: Value, shape: Value, scale: Value) -> Value:
    """The log-logistic distribution, with median `scale` and odds ``(y / scale)**shape``."""
    z = shape * np.log(y / scale)
    return np.log(shape) + z - 2 * softplus(z) - np.log(y)


LogLogistic.formula_law.gauss_rule = lambda p: [(p["scale"] * np.exp(z / p["shape"]), w) for z, w in LOGISTIC]


@LogLogistic.define
def logcdf(y: Value, shape: Value, scale: Value) -> Value:
    return -softplus(-shape * np.log(y / scale))


@LogLogistic.define
def logsf(y: Value, shape: Value, scale: Value) -> Value:
    return -softplus(shape * np.log(y / scale))


@LogLogistic.define
def ppf(p: Value, shape: Value, scale: Value) -> Value:
    return scale * np.exp(logit(p) / shape)


@LogLogistic.define
def isf(q: Value, shape: Value, scale: Value) -> Value:
    return scale * np.exp(-logit(q) / shape)


@LogLogistic.define
def mean(shape: Value, scale: Value) -> Value:
    return np.where(shape > 1, scale * (pi / shape) / np.sin(pi / shape), inf)


@LogLogistic.define
def std(shape: Value, scale: Value) -> Value:
    angle = pi / shape
    series = np.polyval([62 / 2835, 17 / 315, 2 / 15, 1 / 3, 0], angle**2)
    excess = np.where(angle < 0.02, series, np.tan(angle) / angle - 1)
    return np.where(shape > 2, mean(shape, scale) * np.sqrt(excess), inf)


@LogLogistic.define
def start(y: Value) -> Value:
    of_logs = logistic.start(np.log(y))
    return {"shape": 1 / of_logs["scale"], "scale": np.exp(of_logs["loc"])}


@LogLogistic.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.fisk(shape, 0, scale)
