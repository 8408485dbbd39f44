"""The limits of the skew normal."""

from functools import cache
from math import inf, log, pi, sqrt

import numpy as np

from .._domains import positive, real
from .._expr import Value, apply
from .._family import family
from ..special import LOG_SQRT_2PI, log_ndtr, ndtri
from ._formulas import accurate_tail, given_or


@cache
def half_normal(side: int) -> Value:
    """The normal distribution folded onto the right of `loc` (side 1) or onto its left (-1)."""

    @family(loc=real, scale=positive, support=lambda loc: (loc, inf) if side > 0 else (-inf, loc))
    def HalfNormal(y: Value, loc: Value, scale: Value) -> Value:
        return log(2) - 0.5 * ((y - loc) / scale) ** 2 - np.log(scale) - LOG_SQRT_2PI

    def log_tail(z: Value, outer: Value) -> Value:
        near, far = np.log(apply("erf", z / sqrt(2))), log(2) + log_ndtr(-z)
        return accurate_tail(far, near) if outer else accurate_tail(near, far)

    @HalfNormal.define
    def logcdf(y: Value, loc: Value, scale: Value) -> Value:
        return log_tail(side * (y - loc) / scale, outer=side < 0)

    @HalfNormal.define
    def logsf(y: Value, loc: Value, scale: Value) -> Value:
        return log_tail(side * (y - loc) / scale, outer=side > 0)

    @HalfNormal.define
    def rough_ppf(p: Value, loc: Value, scale: Value) -> Value:
        return loc + scale * ndtri((p + (side > 0)) / 2)

    @HalfNormal.define
    def mean(loc: Value, scale: Value) -> Value:
        return loc + side * sqrt(2 / pi) * scale

    @HalfNormal.define
    def std(scale: Value) -> Value:
        return sqrt(1 - 2 / pi) * scale

    @HalfNormal.define
    def closed_form(y: Value, loc: Value) -> Value:
        loc = given_or(loc, y.min() if side > 0 else y.max())
        return {"loc": loc, "scale": np.hypot(y.std(), y.mean() - loc)}

    @HalfNormal.define
    def variate(rng: Value, loc: Value, scale: Value) -> Value:
        return loc + side * scale * abs(rng.normal())

    @HalfNormal.define
    def to_scipy(stats: Value, loc: Value, scale: Value) -> Value:
        return stats.halfnorm(loc, scale) if side > 0 else stats.truncnorm(-inf, 0, loc, scale)

    return HalfNormal
