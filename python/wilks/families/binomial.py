import numpy as np

from .._domains import known_count, unit
from .._expr import Value
from .._family import family
from ..special import deviance, log_beta_lower, log_factorial_rest, logit, ndtri


@family(p=unit, trials=known_count, support=lambda trials: (0, trials), discrete=True)
def Binomial(y: Value, p: Value, trials: Value) -> Value:
    """The successes in `trials` tries with probability `p`. `trials` is a number, an array or a column."""
    return log_peak(y, trials) - deviance(y, trials * p) - deviance(trials - y, trials * (1 - p))


def log_peak(y: Value, trials: Value) -> Value:
    """The log-probability of `y` at ``p = y / trials``."""
    return log_factorial_rest(trials) - log_factorial_rest(y) - log_factorial_rest(trials - y)


@Binomial.define
def logcdf(y: Value, p: Value, trials: Value) -> Value:
    return log_beta_lower(trials - y, y + 1, -logit(p))


@Binomial.define
def logsf(y: Value, p: Value, trials: Value) -> Value:
    return log_beta_lower(y + 1, trials - y, logit(p))


@Binomial.define
def rough_ppf(share: Value, p: Value, trials: Value) -> Value:
    return mean(p, trials) + ndtri(share) * std(p, trials)


@Binomial.define
def mean(p: Value, trials: Value) -> Value:
    return trials * p


@Binomial.define
def std(p: Value, trials: Value) -> Value:
    return np.sqrt(trials * p * (1 - p))


@Binomial.define
def closed_form(y: Value, trials: Value) -> Value:
    return {"p": y.mean() / trials}


@Binomial.define
def variate(rng: Value, p: Value, trials: Value) -> Value:
    return rng.binomial(trials, p)


@Binomial.define
def to_scipy(stats: Value, p: Value, trials: Value) -> Value:
    return stats.binom(np.asarray(trials, np.int64)[()], p)
