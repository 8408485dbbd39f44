from math import inf, log

import numpy as np

from .._domains import interval
from .._expr import Value
from .._family import family
from ..special import log_zeta


@family(a=interval(1, inf), support=(1, inf), discrete=True)
def Zipf(y: Value, a: Value) -> Value:
    """The zeta distribution, with probabilities proportional to ``y**-a`` from 1 on."""
    return -a * np.log(y) - log_zeta(a, 1)


@Zipf.define
def logsf(y: Value, a: Value) -> Value:
    return log_zeta(a, y + 1) - log_zeta(a, 1)


@Zipf.define
def rough_ppf(p: Value, a: Value) -> Value:
    return np.exp((np.log1p(-p) + np.log(a - 1) + log_zeta(a, 1)) / (1 - a))


def _moment_of_rest(a: Value, power: int) -> Value:
    """The part of the mean of ``y**power`` that comes from 2 on."""
    return np.exp(log_zeta(a - power, 2) - log_zeta(a, 1))


@Zipf.define
def mean(a: Value) -> Value:
    return np.where(a > 2, np.exp(log_zeta(a - 1, 1) - log_zeta(a, 1)), inf)


@Zipf.define
def std(a: Value) -> Value:
    # About 1, where nearly all the mass is when `a` is large.
    mass, first, second = (_moment_of_rest(a, power) for power in range(3))
    return np.where(a > 3, np.sqrt(second - 2 * first + mass - (first - mass) ** 2), inf)


@Zipf.define
def start(y: Value) -> Value:
    return {"a": 1 + np.log2(1 + log(2) / np.maximum(np.log(y).mean(), 1e-9))}


@Zipf.define
def variate(rng: Value, a: Value) -> Value:
    return rng.zipf(a)


@Zipf.define
def to_scipy(stats: Value, a: Value) -> Value:
    return stats.zipf(a)
