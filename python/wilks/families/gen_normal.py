from math import inf, log

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import gammaln, log1mexp, log_gamma_upper
from . import gamma
from ._centred_uniform import CentredUniform
from ._formulas import given_or


@family(loc=real, scale=positive, shape=positive, singular=True, kinks=("loc",))
def GenNormal(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    """The exponential power distribution: Laplace at `shape` 1, normal at 2, and uniform as it grows."""
    distance = abs((y - loc) / scale)
    power = np.where(distance > 0, np.exp(shape * np.log(distance)), 0)  # its derivatives need no other power
    return -power - gammaln(1 + 1 / shape) - np.log(2 * scale)


def _standard_logcdf(z: Value, shape: Value) -> Value:
    log_power = shape * np.log(abs(z))
    tail = log_gamma_upper(1 / shape, log_power) - log(2)
    # The logarithm is infinite at zero, where the density is flat.
    central = np.log1p(z * np.exp(-gammaln(1 + 1 / shape))) - log(2)
    is_central = (log_power < -37) & (abs(z) < 0.5)
    return np.where(is_central, central, np.where(z < 0, tail, log1mexp(tail)))


@GenNormal.define
def logcdf(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return _standard_logcdf((y - loc) / scale, shape)


@GenNormal.define
def logsf(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return _standard_logcdf(-((y - loc) / scale), shape)


@GenNormal.define
def rough_ppf(p: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return loc + scale * np.sign(p - 0.5) * gamma.rough_ppf(abs(2 * p - 1), 1 / shape, 1) ** (1 / shape)


@GenNormal.define
def mean(loc: Value) -> Value:
    return loc


@GenNormal.define
def std(scale: Value, shape: Value) -> Value:
    return scale * np.exp((gammaln(3 / shape) - gammaln(1 / shape)) / 2)


def _best_scale(y: Value, loc: Value, shape: Value) -> Value:
    reach = np.maximum(y.max() - loc, loc - y.min())
    return reach * (shape * (abs((y - loc) / reach) ** shape).mean()) ** (1 / shape)


@GenNormal.define
def closed_form(y: Value, loc: Value, shape: Value) -> Value:
    return None if loc is None or shape is None else {"scale": _best_scale(y, loc, shape)}


@GenNormal.define
def start(y: Value, loc: Value, scale: Value, shape: Value) -> Value:
    def with_shape(centre: Value, shape: Value) -> Value:
        centre = given_or(loc, centre)
        return {"loc": centre, "scale": _best_scale(y, centre, shape), "shape": shape}

    if shape is not None:
        return with_shape(np.where(shape < 1.5, y.median(), y.mean()), shape)
    # Below shape 1 every observation is a cusp, whose peak can beat the smooth maximum.
    return [with_shape(y.median(), 0.8), with_shape(y.mean(), 2)]


@GenNormal.define
def degenerate(y: Value, shape: Value) -> Value:
    return shape < 0.02  # on the way to an infinite spike on one observation


@GenNormal.define
def limits() -> Value:
    return [limit(CentredUniform, {"shape": inf}, lambda: {"shape": 30})]


@GenNormal.define
def variate(rng: Value, loc: Value, scale: Value, shape: Value) -> Value:
    # A scale mixture of uniforms; a gamma of shape 1 / shape would underflow.
    return loc + scale * (2 * rng.uniform() - 1) * np.exp(rng.log_gamma(1 + 1 / shape) / shape)


@GenNormal.define
def to_scipy(stats: Value, loc: Value, scale: Value, shape: Value) -> Value:
    return stats.gennorm(shape, loc, scale)
