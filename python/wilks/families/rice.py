from math import inf

import numpy as np

from .._domains import nonnegative, positive
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import log1mexp, log_i0e, ndtri
from . import rayleigh
from ._bell_tail import log_mass, normal_reach
from .rayleigh import Rayleigh


@family(nu=nonnegative, sigma=positive, support=(0, inf))
def Rice(y: Value, nu: Value, sigma: Value) -> Value:
    """The length of a vector of two normals with deviation `sigma`, whose mean has length `nu`."""
    return _standard_logpdf(y / sigma, (y - nu) / sigma, nu / sigma) - np.log(sigma)


def _standard_logpdf(z: Value, gap: Value, signal: Value) -> Value:
    """`gap` is ``z - signal``, without its cancellation."""
    return np.log(z) - 0.5 * gap**2 + log_i0e(z * signal)


def _log_tail(y: Value, nu: Value, sigma: Value, upper: bool) -> Value:
    z, gap, signal = y / sigma, (y - nu) / sigma, nu / sigma
    is_high = gap > 1 / (1 + signal)  # about where the median is
    reach = np.where(is_high, normal_reach(gap), -np.minimum(z, normal_reach(-gap)))
    smaller = log_mass(lambda step: _standard_logpdf(z + step, gap + step, signal), 0, reach)
    return np.where(is_high == upper, smaller, log1mexp(smaller))


@Rice.define
def logcdf(y: Value, nu: Value, sigma: Value) -> Value:
    return _log_tail(y, nu, sigma, upper=False)


@Rice.define
def logsf(y: Value, nu: Value, sigma: Value) -> Value:
    return _log_tail(y, nu, sigma, upper=True)


@Rice.define
def rough_ppf(p: Value, nu: Value, sigma: Value) -> Value:
    return np.maximum(nu + sigma * ndtri(p), rayleigh.ppf(p, sigma))


@Rice.define
def start(y: Value) -> Value:
    # The variance of the squares, over their squared mean, is 1 less the square of the signal's share.
    power = np.hypot(y.mean(), y.std())
    variation = np.minimum(((y / power) ** 2).var(), 0.95)
    signal = np.sqrt(1 - variation)
    by_moments = {"nu": power * np.sqrt(signal), "sigma": power * np.sqrt(variation / (1 + signal) / 2)}
    # An outlier makes nu = 0 a maximum, but not always the best.
    return [by_moments, {"nu": y.median(), "sigma": y.std()}]


@Rice.define
def limits() -> Value:
    return [limit(Rayleigh, {"nu": 0}, lambda sigma: {"nu": 0.5 * sigma}, scale="sigma")]


@Rice.define
def variate(rng: Value, nu: Value, sigma: Value) -> Value:
    return np.hypot(nu + sigma * rng.normal(), sigma * rng.normal())


@Rice.define
def to_scipy(stats: Value, nu: Value, sigma: Value) -> Value:
    return stats.rice(nu / sigma, 0, sigma)
