from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ..special import deviance, log_gamma_lower, log_gamma_upper
from . import gamma


@family(shape=positive, scale=positive, support=(0, inf))
def InverseGamma(y: Value, shape: Value, scale: Value) -> Value:
    """The distribution of `scale` divided by a standard gamma variable."""
    return gamma.log_peak(shape) - deviance(shape, scale * (1 / y)) - np.log(y)


@InverseGamma.define
def logcdf(y: Value, shape: Value, scale: Value) -> Value:
    return log_gamma_upper(shape, np.log(scale / y))


@InverseGamma.define
def logsf(y: Value, shape: Value, scale: Value) -> Value:
    return log_gamma_lower(shape, np.log(scale / y))


@InverseGamma.define
def rough_ppf(p: Value, shape: Value, scale: Value) -> Value:
    return scale / gamma.rough_ppf(1 - p, shape, 1)


@InverseGamma.define
def mean(shape: Value, scale: Value) -> Value:
    return np.where(shape > 1, scale / (shape - 1), inf)


@InverseGamma.define
def std(shape: Value, scale: Value) -> Value:
    return np.where(shape > 2, mean(shape, scale) / np.sqrt(shape - 2), inf)


@InverseGamma.define
def closed_form(y: Value, shape: Value) -> Value:
    return None if shape is None else {"scale": shape / (1 / y).mean()}


@InverseGamma.define
def start(y: Value, shape: Value, scale: Value) -> Value:
    inverse = gamma.start(1 / y, shape, None if scale is None else 1 / scale)
    return {"shape": inverse["shape"], "scale": inverse["shape"] / (1 / y).mean()}


@InverseGamma.define
def variate(rng: Value, shape: Value, scale: Value) -> Value:
    return scale / rng.gamma(shape)


@InverseGamma.define
def to_scipy(stats: Value, shape: Value, scale: Value) -> Value:
    return stats.invgamma(shape, 0, scale)
