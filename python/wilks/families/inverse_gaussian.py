from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ..special import LOG_SQRT_2PI, log1mexp, log_ndtr, log_ndtr_scaled, ndtri
from ._formulas import accurate_tail, given_or, log_mills_ratio


@family(mean=positive, shape=positive, support=(0, inf))
def InverseGaussian(y: Value, mean: Value, shape: Value) -> Value:
    """The Wald distribution of first passage times, with variance ``mean**3 / shape``."""
    return 0.5 * np.log(shape) - 1.5 * np.log(y) - 0.5 * shape * _unit_deviance(y, mean) - LOG_SQRT_2PI


def _unit_deviance(y: Value, mean: Value) -> Value:
    return ((y - mean) / mean) ** 2 * (1 / y)


@InverseGaussian.define
def logcdf(y: Value, mean: Value, shape: Value) -> Value:
    z, mirrored = (np.sqrt(shape / y) * ((y + side * mean) / mean) for side in (-1, 1))
    direct = np.logaddexp(log_ndtr(z), log_ndtr_scaled(-mirrored) - 0.5 * z**2)
    return accurate_tail(direct, logsf(y, mean, shape))


@InverseGaussian.define
def logsf(y: Value, mean: Value, shape: Value) -> Value:
    root = np.sqrt(shape / y)
    return log_ndtr(root * ((mean - y) / mean)) + log1mexp(log_mills_ratio(-root * (y / mean), root))


@InverseGaussian.define
def rough_ppf(p: Value, mean: Value, shape: Value) -> Value:
    spread = np.log1p(mean / shape)
    return mean * np.exp(np.sqrt(spread) * ndtri(p) - spread / 2)


@InverseGaussian.define
def mean(mean: Value) -> Value:
    return mean


@InverseGaussian.define
def std(mean: Value, shape: Value) -> Value:
    return mean * np.sqrt(mean / shape)


@InverseGaussian.define
def closed_form(y: Value, mean: Value) -> Value:
    mean = given_or(mean, y.mean())
    return {"mean": mean, "shape": 1 / _unit_deviance(y, mean).mean()}


@InverseGaussian.define
def variate(rng: Value, mean: Value, shape: Value) -> Value:
    # Michael, Schucany and Haas: one of the two values that give a chi-square, whose product is mean**2.
    half = mean / (2 * shape) * rng.normal() ** 2
    larger = 1 + half + np.sqrt(half) * np.sqrt(half + 2)
    return mean * np.where(rng.uniform() * (1 + larger) < 1, larger, 1 / larger)


@InverseGaussian.define
def to_scipy(stats: Value, mean: Value, shape: Value) -> Value:
    return stats.invgauss(mean / shape, 0, shape)
