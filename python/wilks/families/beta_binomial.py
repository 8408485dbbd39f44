from math import inf

import numpy as np

from .._domains import known_count, positive
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import deviance, ndtri
from . import beta, binomial
from ._all_or_none import AllOrNone
from .binomial import Binomial


@family(a=positive, b=positive, trials=known_count, support=lambda trials: (0, trials), discrete=True)
def BetaBinomial(y: Value, a: Value, b: Value, trials: Value) -> Value:
    """The binomial whose probability is beta for each row. `trials` is a number, an array or a column."""
    # Likelihood times prior over posterior, at the posterior's mean, where no term is large.
    failures, total = trials - y, a + b + trials
    p, q = (a + y) / total, (b + failures) / total
    likelihood = binomial.log_peak(y, trials) - deviance(y, trials * p) - deviance(failures, trials * q)
    prior = beta.log_peak(a, b, a + b) - deviance(a, (a + b) * p) - deviance(b, (a + b) * q)
    return likelihood + prior - beta.log_peak(a + y, b + failures, total)


@BetaBinomial.define
def rough_ppf(p: Value, a: Value, b: Value, trials: Value) -> Value:
    return mean(a, b, trials) + ndtri(p) * std(a, b, trials)


@BetaBinomial.define
def mean(a: Value, b: Value, trials: Value) -> Value:
    return trials * beta.mean(a, b)


@BetaBinomial.define
def std(a: Value, b: Value, trials: Value) -> Value:
    return beta.std(a, b) * np.sqrt(trials * (a + b + trials))


@BetaBinomial.define
def start(y: Value, a: Value, b: Value, trials: Value) -> Value:
    p = np.clip(y.mean() / trials, 1e-9, 1 - 1e-9)
    if a is not None or b is not None:
        total = a / p if b is None else b / (1 - p)
    else:
        correlation = (y.var() / (trials * p * (1 - p)) - 1) / np.maximum(trials - 1, 1)
        total = 1 / np.clip(correlation, 0.05 / trials, 0.9) - 1
    return {"a": total * p, "b": total * (1 - p)}


@BetaBinomial.define
def limits() -> Value:
    def near(total: Value) -> Value:
        return lambda p: {"a": total * p, "b": total * (1 - p)}

    return [limit(Binomial, {"a": inf, "b": inf}, near(1000)), limit(AllOrNone, {"a": 0, "b": 0}, near(0.01))]


@BetaBinomial.define
def variate(rng: Value, a: Value, b: Value, trials: Value) -> Value:
    return rng.binomial(trials, rng.beta(a, b))


@BetaBinomial.define
def to_scipy(stats: Value, a: Value, b: Value, trials: Value) -> Value:
    return stats.betabinom(np.asarray(trials, np.int64)[()], a, b)
