from math import inf

import numpy as np

from .._domains import nonnegative, positive
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import deviance, log_beta_lower, log_factorial_rest, stirling_error
from . import gamma
from ._formulas import given_or
from .poisson import Poisson


@family(mu=nonnegative, theta=positive, support=(0, inf), discrete=True)
def NegativeBinomial(y: Value, mu: Value, theta: Value) -> Value:
    """Counts with mean `mu` and variance ``mu + mu**2 / theta``: Poisson as `theta` grows."""
    # A Poisson times its gamma prior over the posterior, at the posterior's mean, where no term is large.
    factor = (theta + y) / (theta + mu)
    peaks = stirling_error(theta + y) - stirling_error(theta) - 0.5 * np.log1p(y / theta)
    return peaks - deviance(y, mu * factor) - theta * deviance(1, factor) - log_factorial_rest(y)


@NegativeBinomial.define
def logcdf(y: Value, mu: Value, theta: Value) -> Value:
    return log_beta_lower(theta, y + 1, np.log(theta / mu))


@NegativeBinomial.define
def logsf(y: Value, mu: Value, theta: Value) -> Value:
    return log_beta_lower(y + 1, theta, np.log(mu / theta))


@NegativeBinomial.define
def rough_ppf(p: Value, mu: Value, theta: Value) -> Value:
    dispersion = 1 + mu / theta
    return gamma.rough_ppf(p, mu / dispersion, dispersion)


@NegativeBinomial.define
def mean(mu: Value) -> Value:
    return mu


@NegativeBinomial.define
def std(mu: Value, theta: Value) -> Value:
    return np.sqrt(mu) * np.sqrt(1 + mu / theta)


@NegativeBinomial.define
def closed_form(y: Value, theta: Value) -> Value:
    return None if theta is None else {"mu": y.mean()}


@NegativeBinomial.define
def start(y: Value, mu: Value) -> Value:
    mu = given_or(mu, y.mean())
    excess = (y.var() + (y.mean() - mu) ** 2) / mu - 1
    return {"mu": mu, "theta": mu / np.maximum(excess, 0.02)}


@NegativeBinomial.define
def limits() -> Value:
    return [limit(Poisson, {"theta": inf}, lambda mu: {"theta": 100 * (1 + mu)})]


@NegativeBinomial.define
def variate(rng: Value, mu: Value, theta: Value) -> Value:
    return rng.poisson(mu / theta * rng.gamma(theta))


@NegativeBinomial.define
def to_scipy(stats: Value, mu: Value, theta: Value) -> Value:
    return stats.nbinom(theta, theta / (theta + mu))
