from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ..special import LOG_SQRT_2PI, log_ndtr, ndtri
from ._formulas import given_or


@family(shape=positive, scale=positive, support=(0, inf))
def BirnbaumSaunders(y: Value, shape: Value, scale: Value) -> Value:
    """Fatigue life: ``sqrt(y / scale) - sqrt(scale / y)`` is normal with deviation `shape`."""
    log_slope = np.log1p(y / scale) + 0.5 * np.log(scale) - 1.5 * np.log(y) - np.log(2 * shape)
    return log_slope - 0.5 * (_to_normal(y, scale) / shape) ** 2 - LOG_SQRT_2PI


def _to_normal(y: Value, scale: Value) -> Value:
    return (y - scale) / np.sqrt(y) / np.sqrt(scale)


@BirnbaumSaunders.define
def logcdf(y: Value, shape: Value, scale: Value) -> Value:
    return log_ndtr(_to_normal(y, scale) / shape)


@BirnbaumSaunders.define
def logsf(y: Value, shape: Value, scale: Value) -> Value:
    return log_ndtr(-_to_normal(y, scale) / shape)


@BirnbaumSaunders.define
def ppf(p: Value, shape: Value, scale: Value) -> Value:
    return scale * np.exp(2 * np.arcsinh(shape * ndtri(p) / 2))


@BirnbaumSaunders.define
def isf(q: Value, shape: Value, scale: Value) -> Value:
    return scale * np.exp(-2 * np.arcsinh(shape * ndtri(q) / 2))


@BirnbaumSaunders.define
def mean(shape: Value, scale: Value) -> Value:
    return scale * (1 + shape**2 / 2)


@BirnbaumSaunders.define
def std(shape: Value, scale: Value) -> Value:
    return scale * shape * np.sqrt(1 + 1.25 * shape**2)


@BirnbaumSaunders.define
def closed_form(y: Value, scale: Value) -> Value:
    return None if scale is None else {"shape": np.sqrt((_to_normal(y, scale) ** 2).mean())}


@BirnbaumSaunders.define
def start(y: Value, scale: Value) -> Value:
    scale = given_or(scale, np.sqrt(y.mean()) / np.sqrt((1 / y).mean()))
    return {"scale": scale, **closed_form(y, scale)}


@BirnbaumSaunders.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.fatiguelife(shape, 0, scale)
