from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ..special import LOG_SQRT_2PI, deviance, gammaln, log_gamma_lower, log_gamma_upper, ndtri, stirling_error


@family(shape=positive, scale=positive, support=(0, inf))
def Gamma(y: Value, shape: Value, scale: Value) -> Value:
    """The gamma distribution with mean ``shape * scale``."""
    return log_peak(shape) - deviance(shape, y / scale) - np.log(y)


def log_peak(shape: Value) -> Value:
    """The greatest log-density of the logarithm of a gamma variable."""
    return 0.5 * np.log(shape) - stirling_error(shape) - LOG_SQRT_2PI


@Gamma.define
def logcdf(y: Value, shape: Value, scale: Value) -> Value:
    return log_gamma_lower(shape, np.log(y / scale))


@Gamma.define
def logsf(y: Value, shape: Value, scale: Value) -> Value:
    return log_gamma_upper(shape, np.log(y / scale))


@Gamma.define
def rough_ppf(p: Value, shape: Value, scale: Value) -> Value:
    # Wilson and Hilferty's cube root, or the power law near zero.
    root = 1 - 1 / (9 * shape) + ndtri(p) / (3 * np.sqrt(shape))
    return scale * np.maximum(shape * root**3, np.exp((np.log(p) + gammaln(shape + 1)) / shape))


@Gamma.define
def mean(shape: Value, scale: Value) -> Value:
    return shape * scale


@Gamma.define
def std(shape: Value, scale: Value) -> Value:
    return np.sqrt(shape) * scale


@Gamma.define
def closed_form(y: Value, shape: Value) -> Value:
    return None if shape is None else {"scale": y.mean() / shape}


@Gamma.define
def start(y: Value, shape: Value, scale: Value) -> Value:
    if shape is None and scale is not None:
        return {"shape": y.mean() / scale}
    if shape is None:
        gap = deviance(1, y / y.mean()).mean()  # log of the mean less mean of the logs
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    return {"shape": shape, "scale": y.mean() / shape}


@Gamma.define
def draw(rng: Value, size: Value, shape: Value, scale: Value) -> Value:
    return rng.gamma(shape, scale, size)


@Gamma.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.gamma(shape, 0, scale)
