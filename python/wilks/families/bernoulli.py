import numpy as np

from .._domains import unit
from .._expr import Value
from .._family import family
from ..special import xlog1py, xlogy


@family(p=unit, support=(0, 1), discrete=True)
def Bernoulli(y: Value, p: Value) -> Value:
    """One with probability `p`, and else zero."""
    return xlogy(y, p) + xlog1py(1 - y, -p)


@Bernoulli.define
def logcdf(y: Value, p: Value) -> Value:
    return np.log1p(-p)


@Bernoulli.define
def logsf(y: Value, p: Value) -> Value:
    return np.log(p)


@Bernoulli.define
def ppf(share: Value, p: Value) -> Value:
    return share > 1 - p


@Bernoulli.define
def isf(share: Value, p: Value) -> Value:
    return share < p


@Bernoulli.define
def mean(p: Value) -> Value:
    return p


@Bernoulli.define
def std(p: Value) -> Value:
    return np.sqrt(p * (1 - p))


@Bernoulli.define
def closed_form(y: Value) -> Value:
    return {"p": y.mean()}


@Bernoulli.define
def to_scipy(stats: Value, p: Value) -> Value:
    return stats.bernoulli(p)
