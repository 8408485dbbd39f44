"""The limit of the exponentially modified Gaussian."""

from math import inf

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from . import exponential
from ._formulas import given_or


@family(loc=real, scale=positive, support=lambda loc: (loc, inf))
def ShiftedExponential(y: Value, loc: Value, scale: Value) -> Value:
    return -((y - loc) / scale) - np.log(scale)


@ShiftedExponential.define
def logsf(y: Value, loc: Value, scale: Value) -> Value:
    return exponential.logsf(y - loc, scale)


@ShiftedExponential.define
def ppf(p: Value, loc: Value, scale: Value) -> Value:
    return loc + exponential.ppf(p, scale)


@ShiftedExponential.define
def isf(q: Value, loc: Value, scale: Value) -> Value:
    return loc + exponential.isf(q, scale)


@ShiftedExponential.define
def mean(loc: Value, scale: Value) -> Value:
    return loc + scale


@ShiftedExponential.define
def std(scale: Value) -> Value:
    return scale


@ShiftedExponential.define
def closed_form(y: Value, loc: Value) -> Value:
    loc = given_or(loc, y.min())
    return {"loc": loc, "scale": (y - loc).mean()}


@ShiftedExponential.define
def to_scipy(stats: Value, loc: Value, scale: Value) -> Value:
    return stats.expon(loc, scale)
