from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value, apply
from .._family import family
from ..special import LOG_SQRT_2PI, deviance, gammaln, log_gamma_lower, log_gamma_upper, ndtri, stirling_error
from ._formulas import given_or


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


def best_shape(gap: Value) -> Value:
    """Solves ``log(shape) - digamma(shape) = gap``, the log of a sample's mean less the mean of its logs."""
    shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    for _ in range(3):  # Newton's method, in the reciprocal
        first, second = (apply("stirling_error", shape, index=order) for order in (1, 2))
        shape = 1 / (1 / shape - (0.5 / shape - first - gap) / (0.5 + shape**2 * second))
    return shape


@Gamma.define
def start(y: Value, shape: Value, scale: Value) -> Value:
    if shape is None and scale is not None:
        return {"shape": y.mean() / scale}
    shape = given_or(shape, best_shape(deviance(1, y / y.mean()).mean()))
    return {"shape": shape, "scale": y.mean() / shape}


@Gamma.define
def variate(rng: Value, shape: Value, scale: Value) -> Value:
    return np.maximum(scale * rng.gamma(shape), 2.0**-1022)  # underflow must not leave the support


@Gamma.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.gamma(shape, 0, scale)
