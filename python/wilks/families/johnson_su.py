from math import inf

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import LOG_SQRT_2PI, log_ndtr, ndtri
from ._formulas import clusters, given_or, quartile_range
from ._johnson_limits import OffsetNormal, shifted_log_normal
from .normal import Normal


@family(a=real, b=positive, loc=real, scale=positive, singular=True)
def JohnsonSU(y: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    """Johnson's unbounded distribution: ``a + b * arcsinh((y - loc) / scale)`` is standard normal."""
    log_slope = np.log(b) - np.log(scale) - 0.5 * np.log1p(((y - loc) / scale) ** 2)
    return log_slope - 0.5 * _to_normal(y, a, b, loc, scale) ** 2 - LOG_SQRT_2PI


def _to_normal(y: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    return a + b * np.arcsinh((y - loc) / scale)


@JohnsonSU.define
def logcdf(y: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    return log_ndtr(_to_normal(y, a, b, loc, scale))


@JohnsonSU.define
def logsf(y: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    return log_ndtr(-_to_normal(y, a, b, loc, scale))


@JohnsonSU.define
def ppf(p: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    return loc + scale * np.sinh((ndtri(p) - a) / b)


@JohnsonSU.define
def isf(q: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    return loc - scale * np.sinh((ndtri(q) + a) / b)


@JohnsonSU.define
def mean(a: Value, b: Value, loc: Value, scale: Value) -> Value:
    return loc - scale * np.exp(0.5 / b**2) * np.sinh(a / b)


@JohnsonSU.define
def std(a: Value, b: Value, scale: Value) -> Value:
    return scale * np.sqrt(np.expm1(1 / b**2) * (np.exp(1 / b**2) * np.cosh(2 * a / b) + 1) / 2)


@JohnsonSU.define
def closed_form(y: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    if a is not None or loc is None or scale is None:
        return None
    bent = np.arcsinh((y - loc) / scale)
    b = given_or(b, 1 / bent.std())
    return {"a": -b * bent.mean(), "b": b}


@JohnsonSU.define
def start(y: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    def around(centre: Value, width: Value) -> Value:
        place = {"loc": given_or(loc, centre), "scale": given_or(scale, width)}
        return place | closed_form(y, None, b, **place)

    # A narrow peak on a cluster can beat the overall fit.
    spread = quartile_range(y)
    if scale is not None:
        return [around(centre, scale) for centre in clusters(y)]
    return [around(y.median(), spread), *(around(y.quantile(p), spread / 8) for p in (0.25, 0.5, 0.75))]


@JohnsonSU.define
def degenerate(y: Value, b: Value, loc: Value, scale: Value) -> Value:
    return (b < 0.02) | (scale < 1e-15 * abs(loc))  # on the way to an infinite spike on one observation


def _log_normal_limit(side: int) -> Value:
    def near(b: Value, reach: Value) -> Value:
        scale = 0.2 * reach * np.exp(-2 / b)
        return {"a": -side * b * np.log(2 * reach / scale), "scale": scale}

    return limit(shifted_log_normal(side), {"a": -side * inf, "scale": 0}, near)


@JohnsonSU.define
def limits() -> Value:
    def near(sigma: Value) -> Value:
        return {"b": 10, "scale": 10 * sigma}

    at = {"b": inf, "scale": inf}
    return [
        limit(Normal, at, lambda mu, sigma: {"a": 0, "loc": mu, **near(sigma)}),
        limit(OffsetNormal, at, near),
        _log_normal_limit(1),
        _log_normal_limit(-1),
    ]


@JohnsonSU.define
def to_scipy(stats: Value, a: Value, b: Value, loc: Value, scale: Value) -> Value:
    return stats.johnsonsu(a, b, loc, scale)
