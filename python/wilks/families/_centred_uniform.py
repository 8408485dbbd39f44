"""The limit of the generalised normal."""

from math import sqrt

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from . import uniform
from ._formulas import given_or


def _ends(loc: Value, scale: Value) -> Value:
    return loc - scale, loc + scale


@family(loc=real, scale=positive, support=_ends, kinks=("loc", "scale"))
def CentredUniform(y: Value, loc: Value, scale: Value) -> Value:
    return -np.log(2 * scale)


@CentredUniform.define
def logcdf(y: Value, loc: Value, scale: Value) -> Value:
    return uniform.logcdf(y, *_ends(loc, scale))


@CentredUniform.define
def logsf(y: Value, loc: Value, scale: Value) -> Value:
    return uniform.logsf(y, *_ends(loc, scale))


@CentredUniform.define
def ppf(p: Value, loc: Value, scale: Value) -> Value:
    return uniform.ppf(p, *_ends(loc, scale))


@CentredUniform.define
def isf(q: Value, loc: Value, scale: Value) -> Value:
    return uniform.isf(q, *_ends(loc, scale))


@CentredUniform.define
def mean(loc: Value) -> Value:
    return loc


@CentredUniform.define
def std(scale: Value) -> Value:
    return scale / sqrt(3)


@CentredUniform.define
def closed_form(y: Value, loc: Value) -> Value:
    loc = given_or(loc, uniform.mean(y.min(), y.max()))
    # Rounded up, so that both extremes are inside.
    return {"loc": loc, "scale": np.maximum(y.max() - loc, loc - y.min()) * (1 + 2.0**-51)}


@CentredUniform.define
def start(y: Value, loc: Value) -> Value:
    tight = closed_form(y, loc)
    return tight | {"scale": 1.2 * tight["scale"]}  # a censored row needs room beyond it


@CentredUniform.define
def to_scipy(stats: Value, loc: Value, scale: Value) -> Value:
    return uniform.to_scipy(stats, *_ends(loc, scale))
