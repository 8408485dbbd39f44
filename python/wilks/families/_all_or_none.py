"""The limit of the beta-binomial in which the trials of a row always agree."""

from math import inf

import numpy as np

from .._domains import known_count, unit
from .._expr import Value
from .._family import family
from ..special import xlog1py, xlogy
from . import bernoulli


@family(p=unit, trials=known_count, support=lambda trials: (0, trials), discrete=True)
def AllOrNone(y: Value, p: Value, trials: Value) -> Value:
    agreed = xlogy(y > 0, p) + xlog1py(y < trials, -p)
    return np.where((y == 0) | (y == trials), agreed, -inf)


@AllOrNone.define
def logcdf(y: Value, p: Value) -> Value:
    return bernoulli.logcdf(y, p)


@AllOrNone.define
def logsf(y: Value, p: Value) -> Value:
    return bernoulli.logsf(y, p)


@AllOrNone.define
def ppf(share: Value, p: Value, trials: Value) -> Value:
    return trials * bernoulli.ppf(share, p)


@AllOrNone.define
def isf(share: Value, p: Value, trials: Value) -> Value:
    return trials * bernoulli.isf(share, p)


@AllOrNone.define
def mean(p: Value, trials: Value) -> Value:
    return trials * p


@AllOrNone.define
def std(p: Value, trials: Value) -> Value:
    return trials * bernoulli.std(p)


@AllOrNone.define
def start(y: Value) -> Value:
    return {"p": (y > 0).mean()}
