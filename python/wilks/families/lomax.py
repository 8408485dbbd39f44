from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from . import exponential, pareto
from ._formulas import positive_middle


@family(shape=positive, scale=positive, support=(0, inf), singular=True)
def Lomax(y: Value, shape: Value, scale: Value) -> Value:
    """The Pareto distribution moved to begin at zero, with survival ``(1 + y / scale)**-shape``."""
    return np.log(shape) - np.log(scale) - (shape + 1) * np.log1p(y / scale)


@Lomax.define
def logsf(y: Value, shape: Value, scale: Value) -> Value:
    return -shape * np.log1p(y / scale)


@Lomax.define
def ppf(p: Value, shape: Value, scale: Value) -> Value:
    return scale * np.expm1(-np.log1p(-p) / shape)


@Lomax.define
def isf(q: Value, shape: Value, scale: Value) -> Value:
    return scale * np.expm1(-np.log(q) / shape)


@Lomax.define
def mean(shape: Value, scale: Value) -> Value:
    return np.where(shape > 1, scale / (shape - 1), inf)


@Lomax.define
def std(shape: Value, scale: Value) -> Value:
    return pareto.std(shape, scale)


@Lomax.define
def closed_form(y: Value, scale: Value) -> Value:
    return None if scale is None else {"shape": 1 / np.log1p(y / scale).mean()}


@Lomax.define
def start(y: Value, shape: Value, scale: Value) -> Value:
    if scale is not None:
        return closed_form(y, scale)
    if shape is not None:
        return {"scale": positive_middle(y) / ppf(0.5, shape, 1)}
    # A few very small values can make a second maximum, with a scale as small as they are.
    scales = [3 * positive_middle(y), np.where(y > 0, y, inf).min()]
    return [{"scale": guess, **closed_form(y, guess)} for guess in scales]


@Lomax.define
def limits() -> Value:
    return [exponential.as_limit()]


@Lomax.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.lomax(shape, 0, scale)
