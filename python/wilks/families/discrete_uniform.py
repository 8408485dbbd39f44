from math import inf

import numpy as np

from .._domains import Domain
from .._expr import Value
from .._family import family
from . import uniform
from ._formulas import just_above, just_below


@family(high=Domain(1, inf, closed=True, whole=True), support=lambda high: (1, high), discrete=True)
def DiscreteUniform(y: Value, high: Value) -> Value:
    """Each whole number from 1 to `high` alike. The estimate is the largest value: no standard error."""
    return -np.log(high)


@DiscreteUniform.define
def logcdf(y: Value, high: Value) -> Value:
    return uniform.logcdf(y, 0, high)


@DiscreteUniform.define
def logsf(y: Value, high: Value) -> Value:
    return uniform.logsf(y, 0, high)


@DiscreteUniform.define
def ppf(p: Value, high: Value) -> Value:
    return np.maximum(np.ceil(just_below(p) * high), 1)


@DiscreteUniform.define
def isf(q: Value, high: Value) -> Value:
    return np.maximum(high - np.floor(just_above(q) * high), 1)


@DiscreteUniform.define
def mean(high: Value) -> Value:
    return (high + 1) / 2


@DiscreteUniform.define
def std(high: Value) -> Value:
    return np.sqrt((high - 1) * (high + 1) / 12)


@DiscreteUniform.define
def closed_form(y: Value) -> Value:
    return {"high": y.max()}


@DiscreteUniform.define
def variate(rng: Value, high: Value) -> Value:
    return np.ceil(rng.uniform() * high)


@DiscreteUniform.define
def to_scipy(stats: Value, high: Value) -> Value:
    return stats.randint(1, high + 1)
