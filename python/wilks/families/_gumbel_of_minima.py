"""The limit of the Weibull as its threshold goes to minus infinity."""

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from . import gumbel


@family(loc=real, scale=positive)
def GumbelOfMinima(y: Value, loc: Value, scale: Value) -> Value:
    """The mirror image of the Gumbel distribution."""
    z = (y - loc) / scale
    return z - np.exp(z) - np.log(scale)


@GumbelOfMinima.define
def logcdf(y: Value, loc: Value, scale: Value) -> Value:
    return gumbel.logsf(-y, -loc, scale)


@GumbelOfMinima.define
def logsf(y: Value, loc: Value, scale: Value) -> Value:
    return gumbel.logcdf(-y, -loc, scale)


@GumbelOfMinima.define
def ppf(p: Value, loc: Value, scale: Value) -> Value:
    return -gumbel.isf(p, -loc, scale)


@GumbelOfMinima.define
def isf(q: Value, loc: Value, scale: Value) -> Value:
    return -gumbel.ppf(q, -loc, scale)


@GumbelOfMinima.define
def mean(loc: Value, scale: Value) -> Value:
    return -gumbel.mean(-loc, scale)


GumbelOfMinima.define(gumbel.std)


@GumbelOfMinima.define
def start(y: Value, scale: Value) -> Value:
    mirrored = gumbel.start(-y, scale)
    return {"loc": -mirrored["loc"], "scale": mirrored["scale"]}


@GumbelOfMinima.define
def to_scipy(stats: Value, loc: Value, scale: Value) -> Value:
    return stats.gumbel_l(loc, scale)
