"""A limit of the generalised gamma: the Pareto's reciprocal."""

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ._formulas import given_or


@family(shape=positive, scale=positive, support=lambda scale: (0, scale))
def PowerLaw(y: Value, shape: Value, scale: Value) -> Value:
    return np.log(shape) - np.log(scale) + (shape - 1) * np.log(y / scale)


@PowerLaw.define
def logcdf(y: Value, shape: Value, scale: Value) -> Value:
    return shape * np.log(y / scale)


@PowerLaw.define
def ppf(p: Value, shape: Value, scale: Value) -> Value:
    return scale * np.exp(np.log(p) / shape)


@PowerLaw.define
def isf(q: Value, shape: Value, scale: Value) -> Value:
    return scale * np.exp(np.log1p(-q) / shape)


@PowerLaw.define
def mean(shape: Value, scale: Value) -> Value:
    return scale * (shape / (shape + 1))


@PowerLaw.define
def std(shape: Value, scale: Value) -> Value:
    return scale / (shape + 1) * np.sqrt(shape / (shape + 2))


@PowerLaw.define
def closed_form(y: Value, scale: Value) -> Value:
    scale = given_or(scale, y.max())
    return {"shape": -1 / np.log(y / scale).mean(), "scale": scale}


@PowerLaw.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.powerlaw(shape, 0, scale)
