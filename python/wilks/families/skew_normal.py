from math import inf, log, pi, sqrt

import numpy as np

from .._domains import positive, real
from .._expr import Value, apply
from .._family import family
from .._renamed import limit
from ..special import LOG_SQRT_2PI, log1mexp, log_ndtr, ndtri
from ._bell_tail import log_mass, normal_reach
from ._formulas import accurate_tail, given_or, skewness
from ._half_normal import half_normal
from .normal import Normal


@family(loc=real, scale=positive, shape=real)
def SkewNormal(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    """Azzalini's skew normal distribution: normal at `shape` 0, and half-normal as it grows."""
    z = (y - loc) / scale
    return log(2) - 0.5 * z**2 + log_ndtr(shape * z) - np.log(scale) - LOG_SQRT_2PI


def _standard_mean(shape: Value) -> Value:
    return sqrt(2 / pi) * np.sin(np.arctan(shape))


def _standard_logcdf(z: Value, shape: Value) -> Value:
    # The densities at z and -z, and also those of opposite shapes, add up to a half-normal's.
    # So every tail follows from the light one.
    distance, size = np.where(z < 0, -z, z), np.where(shape < 0, -shape, shape)
    steepness = np.hypot(1, size)
    reach = normal_reach(steepness * distance) / steepness
    light = log_mass(lambda t: log_ndtr(-size * t) - 0.5 * t**2, distance, reach) + log(2) - LOG_SQRT_2PI
    both = log(2) + log_ndtr(-distance)
    heavy = both + log1mexp(np.minimum(light - both, 0.5 * log(0.5)))
    left, right = np.where(shape < 0, heavy, light), np.where(shape < 0, light, heavy)
    through_middle = np.log(apply("erf", distance / sqrt(2)) + np.exp(left))
    return np.where(z < 0, left, accurate_tail(through_middle, right))


@SkewNormal.define
def logcdf(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return _standard_logcdf((y - loc) / scale, shape)


@SkewNormal.define
def logsf(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return _standard_logcdf(-((y - loc) / scale), -shape)


@SkewNormal.define
def rough_ppf(p: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return mean(loc, scale, shape) + std(scale, shape) * ndtri(p)


@SkewNormal.define
def mean(loc: Value, scale: Value, shape: Value) -> Value:
    return loc + scale * _standard_mean(shape)


@SkewNormal.define
def std(scale: Value, shape: Value) -> Value:
    return scale * np.sqrt(1 - _standard_mean(shape) ** 2)


@SkewNormal.define
def start(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    def with_shape(shape: Value) -> Value:
        width = given_or(scale, y.std() / std(1, shape))
        if loc is not None:
            width = np.hypot(y.std(), y.mean() - loc)
        return {"loc": y.mean() - mean(0, width, shape), "scale": width, "shape": shape}

    if shape is not None:
        return with_shape(shape)
    # Shape 0 is always a stationary point, and a search does not cross it.
    shift = np.cbrt(np.clip(abs(skewness(y)), 1e-3, 0.9) / (2 - pi / 2))
    by_moments = shift / np.sqrt(2 / pi - (1 - 2 / pi) * shift**2)
    return [with_shape(side * np.where(skewness(y) < 0, -by_moments, by_moments)) for side in (1, -1)]


def _half_normal_limit(side: int) -> Value:
    def near(loc: Value, scale: Value) -> Value:
        return {"loc": loc - side * scale / 20, "shape": side * 20}

    return limit(half_normal(side), {"shape": side * inf}, near)


@SkewNormal.define
def limits() -> Value:
    # The information is singular at shape 0, so a maximum there is as irregular as one on an edge.
    symmetric = limit(Normal, {"shape": 0}, lambda: {"shape": 0.5}, mu="loc", sigma="scale")
    return [_half_normal_limit(1), _half_normal_limit(-1), symmetric]


@SkewNormal.define
def variate(rng: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return loc + scale * ((shape * abs(rng.normal()) + rng.normal()) / np.hypot(1, shape))


@SkewNormal.define
def to_scipy(stats: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return stats.skewnorm(shape, loc, scale)
