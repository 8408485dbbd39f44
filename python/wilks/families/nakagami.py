from math import inf, log

import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ..special import deviance, log_gamma_lower, log_gamma_upper
from . import gamma
from ._formulas import log_rising_rest


@family(m=positive, omega=positive, support=(0, inf))
def Nakagami(y: Value, m: Value, omega: Value) -> Value:
    """The distribution whose square is gamma with shape `m` and mean `omega`."""
    return log(2) + gamma.log_peak(m) - deviance(m, m * (y**2 / omega)) - np.log(y)


def _log_gamma_variable(y: Value, m: Value, omega: Value) -> Value:
    return np.log(m) + 2 * np.log(y / np.sqrt(omega))


@Nakagami.define
def logcdf(y: Value, m: Value, omega: Value) -> Value:
    return log_gamma_lower(m, _log_gamma_variable(y, m, omega))


@Nakagami.define
def logsf(y: Value, m: Value, omega: Value) -> Value:
    return log_gamma_upper(m, _log_gamma_variable(y, m, omega))


@Nakagami.define
def rough_ppf(p: Value, m: Value, omega: Value) -> Value:
    return np.sqrt(omega) * np.sqrt(gamma.rough_ppf(p, m, 1 / m))


@Nakagami.define
def mean(m: Value, omega: Value) -> Value:
    return np.sqrt(omega) * np.exp(log_rising_rest(m, 0.5))


@Nakagami.define
def std(m: Value, omega: Value) -> Value:
    return np.sqrt(omega) * np.sqrt(-np.expm1(2 * log_rising_rest(m, 0.5)))


@Nakagami.define
def closed_form(y: Value, m: Value) -> Value:
    return None if m is None else {"omega": (y**2).mean()}


@Nakagami.define
def start(y: Value) -> Value:
    return {"m": gamma.start(y**2, None, None)["shape"], "omega": (y**2).mean()}


@Nakagami.define
def variate(rng: Value, m: Value, omega: Value) -> Value:
    return np.sqrt(omega) * np.exp((rng.log_gamma(m) - np.log(m)) / 2)


@Nakagami.define
def to_scipy(stats: Value, m: Value, omega: Value) -> Value:
    return stats.nakagami(m, 0, np.sqrt(omega))
