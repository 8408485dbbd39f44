from math import log, pi

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from ._formulas import clusters, quartile_range


@family(loc=real, scale=positive)
def Cauchy(y: Value, loc: Value, scale: Value) -> Value:
    """The Cauchy distribution, with quartiles ``loc - scale`` and ``loc + scale``."""
    return -np.log1p(((y - loc) / scale) ** 2) - np.log(scale) - log(pi)


def _standard_logcdf(z: Value) -> Value:
    return np.where(z < 0, np.log(np.arctan2(1, -z) / pi), np.log1p(-np.arctan2(1, z) / pi))


def _standard_ppf(p: Value) -> Value:
    tail = np.sign(p - 0.5) / np.tan(pi * np.minimum(p, 1 - p))
    return np.where(abs(p - 0.5) < 0.25, np.tan(pi * (p - 0.5)), tail)


@Cauchy.define
def logcdf(y: Value, loc: Value, scale: Value) -> Value:
    return _standard_logcdf((y - loc) / scale)


@Cauchy.define
def logsf(y: Value, loc: Value, scale: Value) -> Value:
    return _standard_logcdf(-((y - loc) / scale))


@Cauchy.define
def ppf(p: Value, loc: Value, scale: Value) -> Value:
    return loc + scale * _standard_ppf(p)


@Cauchy.define
def isf(q: Value, loc: Value, scale: Value) -> Value:
    return loc - scale * _standard_ppf(q)


@Cauchy.define
def mean() -> Value:
    return np.nan


@Cauchy.define
def std() -> Value:
    return np.nan


@Cauchy.define
def start(y: Value, scale: Value) -> Value:
    if scale is not None:  # with the scale free there is only one maximum
        return [{"loc": loc} for loc in clusters(y)]
    return {"loc": y.median(), "scale": quartile_range(y) / 2}


@Cauchy.define
def to_scipy(stats: Value, loc: Value, scale: Value) -> Value:
    return stats.cauchy(loc, scale)
