"""The limits of Johnson's SU, in those of its parameters that keep their meaning."""

from functools import cache
from math import inf

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from ..special import LOG_SQRT_2PI, log_ndtr, ndtri
from . import log_normal, normal
from ._formulas import given_or, skewness


@cache
def shifted_log_normal(side: int) -> Value:
    """The log-normal distribution that runs from `loc` to the right (side 1) or to the left (-1)."""

    def support(loc: Value) -> Value:
        return (loc, inf) if side > 0 else (-inf, loc)

    @family(b=positive, loc=real, reach=positive, support=support, singular=True)
    def ShiftedLogNormal(y: Value, b: Value, loc: Value, reach: Value) -> Value:
        log_distance = np.log(side * (y - loc) / reach)
        return np.log(b) - 0.5 * (b * log_distance) ** 2 - log_distance - np.log(reach) - LOG_SQRT_2PI

    @ShiftedLogNormal.define
    def logcdf(y: Value, b: Value, loc: Value, reach: Value) -> Value:
        return log_ndtr(side * b * np.log(side * (y - loc) / reach))

    @ShiftedLogNormal.define
    def logsf(y: Value, b: Value, loc: Value, reach: Value) -> Value:
        return log_ndtr(-side * b * np.log(side * (y - loc) / reach))

    @ShiftedLogNormal.define
    def ppf(p: Value, b: Value, loc: Value, reach: Value) -> Value:
        return loc + side * reach * np.exp(side * ndtri(p) / b)

    @ShiftedLogNormal.define
    def isf(q: Value, b: Value, loc: Value, reach: Value) -> Value:
        return loc + side * reach * np.exp(-side * ndtri(q) / b)

    @ShiftedLogNormal.define
    def mean(b: Value, loc: Value, reach: Value) -> Value:
        return loc + side * reach * log_normal.mean(0, 1 / b)

    @ShiftedLogNormal.define
    def std(b: Value, reach: Value) -> Value:
        return reach * log_normal.std(0, 1 / b)

    @ShiftedLogNormal.define
    def start(y: Value, loc: Value) -> Value:
        # The threshold that puts the logs of the extremes equally far from the log of the median.
        end, other = (y.min(), y.max()) if side > 0 else (y.max(), y.min())
        near, far = abs(y.median() - end), abs(other - y.median())
        margin = np.where(near > 0, near * (near / np.maximum(far - near, 0.3 * near)), 0.1 * far)
        loc = given_or(loc, end - side * margin)
        logs = np.log(side * (y - loc))
        return {"b": 1 / logs.std(), "loc": loc, "reach": np.exp(logs.mean())}

    @ShiftedLogNormal.define
    def degenerate(y: Value, b: Value) -> Value:
        # With the skew on the wrong side the search creeps towards the normal, which is a limit of its own.
        return (b > 100) & (side * skewness(y) < 0)

    if side > 0:

        @ShiftedLogNormal.define
        def to_scipy(stats: Value, b: Value, loc: Value, reach: Value) -> Value:
            return stats.lognorm(1 / b, loc, reach)

    return ShiftedLogNormal


@family(a=real, loc=real, sigma=positive)
def OffsetNormal(y: Value, a: Value, loc: Value, sigma: Value) -> Value:
    """The normal with mean ``loc - a * sigma``, for models that fix `a` or `loc`."""
    return -0.5 * (a + (y - loc) / sigma) ** 2 - np.log(sigma) - LOG_SQRT_2PI


@OffsetNormal.define
def logcdf(y: Value, a: Value, loc: Value, sigma: Value) -> Value:
    return normal.logcdf(y, mean(a, loc, sigma), sigma)


@OffsetNormal.define
def logsf(y: Value, a: Value, loc: Value, sigma: Value) -> Value:
    return normal.logsf(y, mean(a, loc, sigma), sigma)


@OffsetNormal.define
def ppf(p: Value, a: Value, loc: Value, sigma: Value) -> Value:
    return normal.ppf(p, mean(a, loc, sigma), sigma)


@OffsetNormal.define
def isf(q: Value, a: Value, loc: Value, sigma: Value) -> Value:
    return normal.isf(q, mean(a, loc, sigma), sigma)


@OffsetNormal.define
def mean(a: Value, loc: Value, sigma: Value) -> Value:
    return loc - a * sigma


@OffsetNormal.define
def std(sigma: Value) -> Value:
    return sigma


@OffsetNormal.define
def start(y: Value, a: Value, loc: Value) -> Value:
    loc = given_or(loc, y.mean() + given_or(a, 0) * y.std())
    return {"a": (loc - y.mean()) / y.std(), "loc": loc, "sigma": y.std()}


@OffsetNormal.define
def to_scipy(stats: Value, a: Value, loc: Value, sigma: Value) -> Value:
    return stats.norm(mean(a, loc, sigma), sigma)
