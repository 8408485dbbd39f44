from math import inf

import numpy as np

from .._domains import nonnegative, positive
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import log_i0e, ndtri
from . import rayleigh
from .rayleigh import Rayleigh


@family(nu=nonnegative, sigma=positive, support=(0, inf))
def Rice(y: Value, nu: Value, sigma: Value) -> Value:
    """The length of a vector of two normals with deviation `sigma`, whose mean has length `nu`."""
    bessel = log_i0e(y / sigma * (nu / sigma))
    return np.log(y) - 2 * np.log(sigma) - 0.5 * ((y - nu) / sigma) ** 2 + bessel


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
def draw(rng: Value, size: Value, nu: Value, sigma: Value) -> Value:
    return np.hypot(rng.normal(nu, sigma, size), rng.normal(0, sigma, size))


@Rice.define
def to_scipy(stats: Value, nu: Value, sigma: Value) -> Value:
    return stats.rice(nu / sigma, 0, sigma)
