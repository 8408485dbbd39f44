from math import inf

import numpy as np

from .._domains import nonnegative
from .._expr import Value, Values
from .._family import family
from ..special import deviance, log_factorial_rest, log_gamma_lower, log_gamma_upper, ndtri


@family(mu=nonnegative, support=(0, inf), discrete=True)
def Poisson(y: Value, mu: Value) -> Value:
    """The Poisson distribution with mean `mu`."""
    return -deviance(y, mu) - log_factorial_rest(y)


def gauss_rule(p: Values) -> list[tuple[Value, Value]]:
    """Charlier's with two nodes, which is exact up to the third power. The score is linear in the count."""
    mu = p["mu"]
    above = 0.5 + np.sqrt(mu + 0.25)
    share = mu / (mu + above * above)
    return [(mu * (mu / (mu + above)), 1 - share), (mu + above, share)]


Poisson.formula_law.gauss_rule = gauss_rule


@Poisson.define
def logcdf(y: Value, mu: Value) -> Value:
    return log_gamma_upper(y + 1, np.log(mu))


@Poisson.define
def logsf(y: Value, mu: Value) -> Value:
    return log_gamma_lower(y + 1, np.log(mu))


@Poisson.define
def rough_ppf(p: Value, mu: Value) -> Value:
    return mu + ndtri(p) * np.sqrt(mu)


@Poisson.define
def mean(mu: Value) -> Value:
    return mu


@Poisson.define
def std(mu: Value) -> Value:
    return np.sqrt(mu)


@Poisson.define
def closed_form(y: Value) -> Value:
    return {"mu": y.mean()}


@Poisson.define
def variate(rng: Value, mu: Value) -> Value:
    return rng.poisson(mu)


@Poisson.define
def to_scipy(stats: Value, mu: Value) -> Value:
    return stats.poisson(mu)
