import numpy as np

from .._domains import positive, real
from .._expr import Value, Values
from .._family import family
from ..special import LOG_SQRT_2PI, log_ndtr, ndtri


@family(mu=real, sigma=positive)
def Normal(y: Value, mu: Value, sigma: Value) -> Value:
    """The normal distribution with mean `mu` and standard deviation `sigma`."""
    return -0.5 * ((y - mu) / sigma) ** 2 - np.log(sigma) - LOG_SQRT_2PI


def gauss_rule(p: Values) -> list[tuple[Value, Value]]:
    """Hermite's with four nodes, which is exact up to the seventh power."""
    squares = (3 - 6**0.5, 3 + 6**0.5)
    return [(p["mu"] + sign * s**0.5 * p["sigma"], 1 / (4 * s)) for s in squares for sign in (-1, 1)]


Normal.formula_law.least_squares = ("mu", "sigma")
Normal.formula_law.gauss_rule = gauss_rule


@Normal.define
def logcdf(y: Value, mu: Value, sigma: Value) -> Value:
    return log_ndtr((y - mu) / sigma)


@Normal.define
def logsf(y: Value, mu: Value, sigma: Value) -> Value:
    return log_ndtr(-((y - mu) / sigma))


@Normal.define
def ppf(p: Value, mu: Value, sigma: Value) -> Value:
    return mu + sigma * ndtri(p)


@Normal.define
def isf(q: Value, mu: Value, sigma: Value) -> Value:
    return mu - sigma * ndtri(q)


@Normal.define
def mean(mu: Value) -> Value:
    return mu


@Normal.define
def std(sigma: Value) -> Value:
    return sigma


@Normal.define
def closed_form(y: Value, mu: Value) -> Value:
    if mu is None:
        return {"mu": y.mean(), "sigma": y.std()}
    return {"sigma": np.hypot(y.std(), y.mean() - mu)}


@Normal.define
def to_scipy(stats: Value, mu: Value, sigma: Value) -> Value:
    return stats.norm(mu, sigma)
