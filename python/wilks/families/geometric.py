from math import inf

import numpy as np

from .._domains import unit
from .._expr import Value
from .._family import family
from ..special import xlog1py


@family(p=unit, support=(1, inf), discrete=True)
def Geometric(y: Value, p: Value) -> Value:
    """The number of tries up to and including the first success, which has probability `p`."""
    return np.log(p) + xlog1py(y - 1, -p)


@Geometric.define
def logsf(y: Value, p: Value) -> Value:
    return y * np.log1p(-p)


@Geometric.define
def rough_ppf(share: Value, p: Value) -> Value:
    return np.ceil(np.log1p(-share) / np.log1p(-p))


@Geometric.define
def mean(p: Value) -> Value:
    return 1 / p


@Geometric.define
def std(p: Value) -> Value:
    return np.sqrt(1 - p) / p


@Geometric.define
def closed_form(y: Value) -> Value:
    return {"p": 1 / y.mean()}


@Geometric.define
def variate(rng: Value, p: Value) -> Value:
    return np.floor(rng.exponential() / -np.log1p(-p)) + 1


@Geometric.define
def to_scipy(stats: Value, p: Value) -> Value:
    return stats.geom(p)
