from math import inf, pi, sqrt

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from . import exponential
from ._formulas import given_or


@family(shape=positive, scale=positive, support=(0, inf))
def Gompertz(y: Value, shape: Value, scale: Value) -> Value:
    """The Gompertz distribution, whose hazard is ``shape / scale * exp(y / scale)``."""
    return np.log(shape) - np.log(scale) + y / scale - shape * np.expm1(y / scale)


@Gompertz.define
def logsf(y: Value, shape: Value, scale: Value) -> Value:
    return -shape * np.expm1(y / scale)


@Gompertz.define
def ppf(p: Value, shape: Value, scale: Value) -> Value:
    return scale * np.log1p(-np.log1p(-p) / shape)


@Gompertz.define
def isf(q: Value, shape: Value, scale: Value) -> Value:
    return scale * np.log1p(-np.log(q) / shape)


@Gompertz.define
def closed_form(y: Value, scale: Value) -> Value:
    return None if scale is None else {"shape": 1 / np.expm1(y / scale).mean()}


@Gompertz.define
def start(y: Value, shape: Value, scale: Value) -> Value:
    if shape is not None:
        return {"scale": np.maximum(y.mean() / ppf(0.5, shape, 1), y.max() / isf(1e-9, shape, 1))}
    # The squared coefficient of variation runs from a Gumbel's, near 0, to an exponential's 1.
    by_moments = y.std() * (sqrt(6) / pi) / np.maximum(1 - (y.std() / y.mean()) ** 2, 0.05)
    scale = given_or(scale, np.maximum(by_moments, y.max() / 500))
    return {"scale": scale, **closed_form(y, scale)}


@Gompertz.define
def limits() -> Value:
    return [exponential.as_limit()]


@Gompertz.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.gompertz(shape, 0, scale)
