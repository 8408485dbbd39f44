from math import inf

import numpy as np

from .._domains import unit
from .._expr import Value
from .._family import family
from ..special import xlog1py
from ._formulas import just_above, just_below


@family(p=unit, support=(1, inf), discrete=True)
def Geometric(y: Value, p: Value) -> Value:
    """The number of tries up to and including the first success, which has probability `p`."""
    return np.log(p) + xlog1py(y - 1, -p)


@Geometric.define
def logsf(y: Value, p: Value) -> Value:
    return y * np.log1p(-p)


@Geometric.define
def ppf(share: Value, p: Value) -> Value:
    return np.maximum(np.ceil(np.log1p(-just_below(share)) / np.log1p(-p)), 1)


@Geometric.define
def isf(share: Value, p: Value) -> Value:
    return np.maximum(np.ceil(np.log(just_above(share)) / np.log1p(-p)), 1)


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
