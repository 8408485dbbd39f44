from math import inf

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import gammaln, log1mexp, softplus
from . import gumbel
from ._formulas import gammaln_bend, given_or, log_rising_rest, quartile_range
from .pareto import Pareto
from .weibull import Weibull


@family(c=positive, d=positive, scale=positive, support=(0, inf))
def Burr12(y: Value, c: Value, d: Value, scale: Value) -> Value:
    """Burr's distribution of type XII (Singh-Maddala), with survival ``(1 + (y / scale)**c)**-d``."""
    z = c * np.log(y / scale)
    return np.log(c) + np.log(d) - softplus(-z) - d * softplus(z) - np.log(y)


def _from_hazard(cumulative: Value, c: Value, d: Value, scale: Value) -> Value:
    return scale * np.exp((cumulative / d + log1mexp(-cumulative / d)) / c)


@Burr12.define
def logcdf(y: Value, c: Value, d: Value, scale: Value) -> Value:
    z = c * np.log(y / scale)
    return gumbel.log_rise(np.log(d) + np.where(z < -37, z, np.log(softplus(z))))


@Burr12.define
def logsf(y: Value, c: Value, d: Value, scale: Value) -> Value:
    return -d * softplus(c * np.log(y / scale))


@Burr12.define
def ppf(p: Value, c: Value, d: Value, scale: Value) -> Value:
    return _from_hazard(-np.log1p(-p), c, d, scale)


@Burr12.define
def isf(q: Value, c: Value, d: Value, scale: Value) -> Value:
    return _from_hazard(-np.log(q), c, d, scale)


@Burr12.define
def mean(c: Value, d: Value, scale: Value) -> Value:
    log_ratio = gammaln(1 + 1 / c) + log_rising_rest(d, -1 / c) - np.log(d) / c
    return np.where(c * d > 1, scale * np.exp(log_ratio), inf)


@Burr12.define
def std(c: Value, d: Value, scale: Value) -> Value:
    excess = np.expm1(gammaln_bend(1, 1 / c) + gammaln_bend(d, -1 / c))
    return np.where(c * d > 2, mean(c, d, scale) * np.sqrt(excess), inf)


@Burr12.define
def closed_form(y: Value, c: Value, scale: Value) -> Value:
    return None if c is None or scale is None else {"d": 1 / softplus(c * np.log(y / scale)).mean()}


@Burr12.define
def start(y: Value, c: Value, d: Value, scale: Value) -> Value:
    def with_d(d: Value) -> Value:
        power = given_or(c, np.log(ppf(0.75, 1, d, 1) / ppf(0.25, 1, d, 1)) / quartile_range(np.log(y)))
        return {"c": power, "d": d, "scale": y.median() / ppf(0.5, power, d, 1)}

    # A sharp left edge can make a second maximum, towards the Pareto.
    return [with_d(d)] if d is not None else [with_d(y.trace.lift(guess)) for guess in (1.5, 0.15)]


@Burr12.define
def limits() -> Value:
    def near_weibull(c: Value, life: Value) -> Value:
        return {"d": 50, "scale": life * 50 ** (1 / c)}

    def near_pareto(index: Value) -> Value:
        return {"c": 50 * index, "d": 1 / 50}

    return [
        limit(Weibull, {"d": inf, "scale": inf}, near_weibull, shape="c", scale="life"),
        limit(Pareto, {"c": inf, "d": 0}, near_pareto, shape="index"),
    ]


@Burr12.define
def to_scipy(stats: Value, c: Value, d: Value, scale: Value) -> Value:
    return stats.burr12(c, d, 0, scale)
