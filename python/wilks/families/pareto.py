from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ._formulas import given_or


@family(shape=positive, scale=positive, support=lambda scale: (scale, inf))
def Pareto(y: Value, shape: Value, scale: Value) -> Value:
    """The Pareto distribution, with survival ``(scale / y)**shape`` from `scale` on."""
    return np.log(shape) - np.log(scale) - (shape + 1) * np.log(y / scale)


@Pareto.define
def logsf(y: Value, shape: Value, scale: Value) -> Value:
    return -shape * np.log1p((y - scale) / scale)


@Pareto.define
def ppf(p: Value, shape: Value, scale: Value) -> Value:
    return scale * np.exp(-np.log1p(-p) / shape)


@Pareto.define
def isf(q: Value, shape: Value, scale: Value) -> Value:
    return scale * np.exp(-np.log(q) / shape)


@Pareto.define
def mean(shape: Value, scale: Value) -> Value:
    return np.where(shape > 1, scale * (shape / (shape - 1)), inf)


@Pareto.define
def std(shape: Value, scale: Value) -> Value:
    return np.where(shape > 2, scale / (shape - 1) * np.sqrt(shape / (shape - 2)), inf)


@Pareto.define
def closed_form(y: Value, scale: Value) -> Value:
    scale = given_or(scale, y.min())
    return {"shape": 1 / np.log(y / scale).mean(), "scale": scale}


@Pareto.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.pareto(shape, 0, scale)
