from math import inf, log

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from .._law import only_where
from .._renamed import limit
from ..special import deviance, log_gamma_lower, log_gamma_upper
from . import gamma
from ._formulas import gammaln_bend, given_or, log_rising_rest, skewness
from ._power_law import PowerLaw
from .log_normal import LogNormal
from .pareto import Pareto


@family(a=positive, c=real, scale=positive, support=(0, inf))
def GenGamma(y: Value, a: Value, c: Value, scale: Value) -> Value:
    """Stacy's generalised gamma: ``(y / scale)**c`` is gamma with shape `a`. `c` may be negative."""
    u = _log_gamma_variable(y, c, scale) - np.log(a)
    shortfall = np.where(u < -40, -1 - u, deviance(1, np.exp(u)))  # also where the power underflows
    return np.log(abs(c)) + gamma.log_peak(a) - a * shortfall - np.log(y)


def _log_gamma_variable(y: Value, c: Value, scale: Value) -> Value:
    return c * np.log(y / scale)


def _log_tail(y: Value, a: Value, c: Value, scale: Value, is_gammas_lower: Value) -> Value:
    log_x = _log_gamma_variable(y, c, scale)
    lower = log_gamma_lower(a, only_where(is_gammas_lower, log_x))
    return np.where(is_gammas_lower, lower, log_gamma_upper(a, only_where(~is_gammas_lower, log_x)))


@GenGamma.define
def logcdf(y: Value, a: Value, c: Value, scale: Value) -> Value:
    return _log_tail(y, a, c, scale, c > 0)


@GenGamma.define
def logsf(y: Value, a: Value, c: Value, scale: Value) -> Value:
    return _log_tail(y, a, c, scale, c < 0)


@GenGamma.define
def rough_ppf(p: Value, a: Value, c: Value, scale: Value) -> Value:
    return scale * gamma.rough_ppf(np.where(c > 0, p, 1 - p), a, 1) ** (1 / c)


@GenGamma.define
def mean(a: Value, c: Value, scale: Value) -> Value:
    return np.where(a + 1 / c > 0, np.exp(np.log(scale) + np.log(a) / c + log_rising_rest(a, 1 / c)), inf)


@GenGamma.define
def std(a: Value, c: Value, scale: Value) -> Value:
    excess = np.expm1(gammaln_bend(a, 1 / c))
    return np.where(a + 2 / c > 0, mean(a, c, scale) * np.sqrt(excess), inf)


def _with_power(y: Value, a: Value, c: Value) -> Value:
    """The best `scale` for `c`, and the best `a` too unless it is given: ``y**c`` is gamma."""
    unit = np.where(c > 0, y.max(), y.min())
    logs = c * np.log(y / unit)
    log_mean = np.log(np.exp(logs).mean())
    a = given_or(a, gamma.best_shape(log_mean - logs.mean()))
    return {"a": a, "c": c, "scale": np.exp(np.log(unit) + (log_mean - np.log(a)) / c)}


def _refined_power(y: Value, guess: Value) -> Value:
    """Solves the profile likelihood's equation for `c`, which is nearly linear close to the log-normal.

    There the three parameters lie on a ridge so narrow and bent that a search can only creep along it.
    """
    spread = np.log(y).std()
    t = (np.log(y) - np.log(y).mean()) / spread

    def imbalance(c: Value) -> Value:
        rise = np.expm1(c * t)
        excess = (rise - c * t).mean()
        return (c * (t * rise).mean() / (1 + excess) - 1 / gamma.best_shape(np.log1p(excess))) / c**3

    old, new = guess * spread, 0.9 * guess * spread
    for _ in range(5):
        step = imbalance(new) * (new - old) / (imbalance(new) - imbalance(old))
        old, new = new, np.where(abs(step) < 0.5, new - step, new)
    return new / spread


@GenGamma.define
def closed_form(y: Value, a: Value, c: Value) -> Value:
    return None if a is None or c is None else _with_power(y, a, c)


@GenGamma.define
def start(y: Value, a: Value, c: Value, scale: Value) -> Value:
    if c is not None:
        return _with_power(y, a, c)
    # The log of a gamma variable has a variance of about (1 + 1 / a) / a, and a skewness of -1 / sqrt(a).
    skew = skewness(np.log(y))
    shape = given_or(a, np.clip(abs(skew), 0.05, 2) ** -2)
    power = np.where(skew > 0, -1, 1) * np.sqrt((1 + 0.7 / shape) / shape) / np.log(y).std()
    first = _refined_power(y, power) if a is None and scale is None else power
    return [_with_power(y, a, first), _with_power(y, a, -power)]


def _power_limit(law: Value, side: int) -> Value:
    return limit(
        law, {"a": 0, "c": side * inf}, lambda index: {"a": 1 / 30, "c": side * 30 * index}, shape="index"
    )


def _log_normal_limit(side: int) -> Value:
    def near(mu: Value, sigma: Value) -> Value:
        return {"a": 100, "c": side * 0.1 / sigma, "scale": np.exp(mu - side * 10 * log(100) * sigma)}

    return limit(LogNormal, {"a": inf, "c": 0}, near)


@GenGamma.define
def limits() -> Value:
    # The log-normal lies between the two signs of c, and is the supremum only if both sides fall away.
    return [_log_normal_limit(1), _log_normal_limit(-1), _power_limit(PowerLaw, 1), _power_limit(Pareto, -1)]


@GenGamma.define
def variate(rng: Value, a: Value, c: Value, scale: Value) -> Value:
    return np.exp(np.log(scale) + rng.log_gamma(a) / c)


@GenGamma.define
def to_scipy(stats: Value, a: Value, c: Value, scale: Value) -> Value:
    return stats.gengamma(a, c, 0, scale)
