from math import inf

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from ..special import LOG_SQRT_2PI
from . import normal


@family(mu=real, sigma=positive, support=(0, inf))
def LogNormal(y: Value, mu: Value, sigma: Value) -> Value:
    """The distribution whose logarithm is normal with mean `mu` and standard deviation `sigma`."""
    return -0.5 * ((np.log(y) - mu) / sigma) ** 2 - np.log(y) - np.log(sigma) - LOG_SQRT_2PI


LogNormal.formula_law.gauss_rule = lambda p: [(np.exp(z), w) for z, w in normal.gauss_rule(p)]


@LogNormal.define
def logcdf(y: Value, mu: Value, sigma: Value) -> Value:
    return normal.logcdf(np.log(y), mu, sigma)


@LogNormal.define
def logsf(y: Value, mu: Value, sigma: Value) -> Value:
    return normal.logsf(np.log(y), mu, sigma)


@LogNormal.define
def ppf(p: Value, mu: Value, sigma: Value) -> Value:
    return np.exp(normal.ppf(p, mu, sigma))


@LogNormal.define
def isf(q: Value, mu: Value, sigma: Value) -> Value:
    return np.exp(normal.isf(q, mu, sigma))


@LogNormal.define
def mean(mu: Value, sigma: Value) -> Value:
    return np.exp(mu + sigma**2 / 2)


@LogNormal.define
def std(mu: Value, sigma: Value) -> Value:
    return mean(mu, sigma) * np.sqrt(np.expm1(sigma**2))


@LogNormal.define
def closed_form(y: Value, mu: Value) -> Value:
    return normal.closed_form(np.log(y), mu)


@LogNormal.define
def to_scipy(stats: Value, mu: Value, sigma: Value) -> Value:
    return stats.lognorm(sigma, 0, np.exp(mu))
