from math import inf, pi

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from ..special import expm1_ratio, gammaln, log1p_ratio
from . import gumbel

_ZETA = {
    2: pi**2 / 6,
    3: 1.2020569031595942,
    4: pi**4 / 90,
    5: 1.03692775514337,
    6: pi**6 / 945,
    7: 1.008349277381923,
}


def _support(loc: Value, scale: Value, shape: Value) -> Value:
    end = loc - scale / shape
    return np.where(shape > 0, end, -inf), np.where(shape < 0, end, inf)


@family(loc=real, scale=positive, shape=real, support=_support, singular=True)
def GEV(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    """The generalised extreme value distribution. A positive `shape` is a heavy tail: scipy's ``-c``."""
    u = to_gumbel((y - loc) / scale, shape)
    return -(1 + shape) * u - np.exp(-u) - np.log(scale)


def to_gumbel(z: Value, shape: Value) -> Value:
    return z * log1p_ratio(shape * z)


def from_gumbel(u: Value, shape: Value) -> Value:
    return u * expm1_ratio(shape * u)


def nearest_to_ends(y: Value, *parameters: Value) -> tuple[Value, Value]:
    """The observations that can meet each end of the support: any, if the ends differ from row to row."""
    return (y, y) if any(y.trace.lift(one).on_rows for one in parameters) else (y.min(), y.max())


def is_at_pole(z: Value, shape: Value) -> Value:
    """Below shape -1 the density is infinite at the upper end. Binned data can still have a maximum there."""
    return (shape < -1) & (abs(1 + shape * z) < 1e-3)


@GEV.define
def logcdf(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return -np.exp(-to_gumbel((y - loc) / scale, shape))


@GEV.define
def logsf(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return gumbel.log_rise(-to_gumbel((y - loc) / scale, shape))


@GEV.define
def ppf(p: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return loc + scale * from_gumbel(gumbel.ppf(p, 0, 1), shape)


@GEV.define
def isf(q: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return loc + scale * from_gumbel(gumbel.isf(q, 0, 1), shape)


def _log_gamma_slope(shape: Value) -> Value:
    """``gammaln(1 - shape) / shape``."""
    series = np.polyval([_ZETA[k] / k for k in (7, 6, 5, 4, 3, 2)] + [np.euler_gamma], shape)
    return np.where(abs(shape) < 5e-3, series, gammaln(1 - shape) / shape)


@GEV.define
def mean(loc: Value, scale: Value, shape: Value) -> Value:
    return np.where(shape < 1, loc + scale * from_gumbel(_log_gamma_slope(shape), shape), inf)


@GEV.define
def std(scale: Value, shape: Value) -> Value:
    # (gammaln(1 - 2 shape) - 2 gammaln(1 - shape)) / shape**2
    series = np.polyval([_ZETA[k] * (2**k - 2) / k for k in (7, 6, 5, 4, 3, 2)], shape)
    gap = np.where(abs(shape) < 5e-3, series, (gammaln(1 - 2 * shape) - 2 * gammaln(1 - shape)) / shape**2)
    return np.where(
        shape < 0.5, scale * np.exp(gammaln(1 - shape)) * np.sqrt(from_gumbel(gap, shape**2)), inf
    )


@GEV.define
def start(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    first = _start(y, loc, scale, shape)
    if shape is not None or not y.on_parameters:
        return first
    # These are residuals from a trend. With few of them, either end of the support can tilt to a maximum.
    is_short = y.trace.lift(1).sum() <= 60
    return [
        first,
        *(_start(y, loc, scale, np.where(is_short, other, first["shape"])) for other in (-0.8, 0.8)),
    ]


def _start(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    # Three quantiles that are evenly spaced on the Gumbel scale have gaps in the ratio 4**shape.
    low, middle, high = (y.quantile(np.exp(-t)) for t in (2, 0.5, 0.125))
    if shape is None:
        shape = np.clip(0.8 * np.log((high - middle) / (middle - low)) / np.log(4), -0.6, 5)
    if scale is None:
        scale = (high - low) / (from_gumbel(np.log(8), shape) - from_gumbel(-np.log(2), shape))
    if loc is None:
        loc = middle - scale * from_gumbel(np.log(2), shape)
    widest = 1.1 * np.maximum(shape * (loc - y.min()), shape * (loc - y.max()))  # holds all the data
    return {"loc": loc, "scale": np.maximum(scale, widest), "shape": shape}


@GEV.define
def degenerate(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    least, greatest = nearest_to_ends(y, loc, scale, shape)
    is_spike = (shape > 0) & (1 + shape * ((least - loc) / scale) < 1e-6)
    return is_spike | is_at_pole((greatest - loc) / scale, shape)


@GEV.define
def to_scipy(stats: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return stats.genextreme(-shape, loc, scale)
