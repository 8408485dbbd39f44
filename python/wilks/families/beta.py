import numpy as np

from .._domains import positive
from .._expr import Value
from .._family import family
from ..special import LOG_SQRT_2PI, deviance, log_beta_lower, logit, ndtri, stirling_error


@family(a=positive, b=positive, support=(0, 1))
def Beta(y: Value, a: Value, b: Value) -> Value:
    """The beta distribution with mean ``a / (a + b)``."""
    deviances = deviance(a, (a + b) * y) + deviance(b, (a + b) * (1 - y))
    return log_peak(a, b, a + b) - deviances - np.log(y) - np.log1p(-y)


def log_peak(a: Value, b: Value, total: Value) -> Value:
    """The greatest log-density of the logit of a beta variable. `total` is ``a + b``."""
    errors = stirling_error(total) - stirling_error(a) - stirling_error(b)
    return errors + 0.5 * np.log(a * (b / total)) - LOG_SQRT_2PI


@Beta.define
def logcdf(y: Value, a: Value, b: Value) -> Value:
    return log_beta_lower(a, b, logit(y))


@Beta.define
def logsf(y: Value, a: Value, b: Value) -> Value:
    return log_beta_lower(b, a, -logit(y))


@Beta.define
def rough_ppf(p: Value, a: Value, b: Value) -> Value:
    return 1 / (1 + b / a * np.exp(-ndtri(p) * np.sqrt(1 / a + 1 / b)))


@Beta.define
def mean(a: Value, b: Value) -> Value:
    return a / (a + b)


@Beta.define
def std(a: Value, b: Value) -> Value:
    return np.sqrt(a * b / (a + b + 1)) / (a + b)


@Beta.define
def start(y: Value) -> Value:
    # As for the gamma, the gaps between logs of means and means of logs add up to about 1 / (2 (a + b)).
    sides = (y, 1 - y)
    total = 0.5 / sum(side.mean() * deviance(1, side / side.mean()).mean() for side in sides)
    return {"a": total * y.mean(), "b": total * (1 - y).mean()}


@Beta.define
def variate(rng: Value, a: Value, b: Value) -> Value:
    return np.clip(rng.beta(a, b), 2.0**-1022, 1 - 2.0**-53)  # rounding must not leave the support


@Beta.define
def to_scipy(stats: Value, a: Value, b: Value) -> Value:
    return stats.beta(a, b)
