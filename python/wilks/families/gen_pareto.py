from math import inf

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from . import gev
from ._formulas import given_or, positive_middle


def _support(scale: Value, shape: Value) -> Value:
    return 0, np.where(shape < 0, -scale / shape, inf)


@family(scale=positive, shape=real, support=_support, singular=True)
def GenPareto(y: Value, scale: Value, shape: Value) -> Value:
    """The generalised Pareto distribution of excesses. A positive `shape` is a heavy tail."""
    return -(1 + shape) * gev.to_gumbel(y / scale, shape) - np.log(scale)


@GenPareto.define
def logsf(y: Value, scale: Value, shape: Value) -> Value:
    return -gev.to_gumbel(y / scale, shape)


@GenPareto.define
def ppf(p: Value, scale: Value, shape: Value) -> Value:
    return scale * gev.from_gumbel(-np.log1p(-p), shape)


@GenPareto.define
def isf(q: Value, scale: Value, shape: Value) -> Value:
    return scale * gev.from_gumbel(-np.log(q), shape)


@GenPareto.define
def mean(scale: Value, shape: Value) -> Value:
    return np.where(shape < 1, scale / (1 - shape), inf)


@GenPareto.define
def std(scale: Value, shape: Value) -> Value:
    return np.where(shape < 0.5, mean(scale, shape) / np.sqrt(1 - 2 * shape), inf)


@GenPareto.define
def start(y: Value, scale: Value, shape: Value) -> Value:
    # The gap from the median to the upper quartile is 2**shape times the median.
    middle = positive_middle(y)
    by_quantiles = np.clip(0.8 * np.log2(np.maximum(y.quantile(0.75) / middle - 1, 0.1)), -0.6, 20)
    if scale is not None:
        return {"shape": np.maximum(by_quantiles, -scale / (1.1 * y.max()))}
    shape = given_or(shape, by_quantiles)
    return {"scale": np.maximum(middle / ppf(0.5, 1, shape), -1.1 * shape * y.max()), "shape": shape}


@GenPareto.define
def degenerate(y: Value, scale: Value, shape: Value) -> Value:
    return gev.is_at_pole(gev.nearest_to_ends(y, scale, shape)[1] / scale, shape)


@GenPareto.define
def to_scipy(stats: Value, scale: Value, shape: Value) -> Value:
    return stats.genpareto(shape, 0, scale)
