from math import inf

import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import LOG_SQRT_2PI, expm1_ratio, log1mexp, log1pmx, log_beta_lower, ndtri, stirling_error
from ._formulas import clusters, quartile_range
from .normal import Normal


@family(df=positive, loc=real, scale=positive, singular=True)
def StudentT(y: Value, df: Value, loc: Value, scale: Value) -> Value:
    """Student's t distribution, shifted and scaled. As `df` grows it tends to the normal."""
    return _log_peak(df) - (df + 1) / 2 * np.log1p(((y - loc) / scale) ** 2 / df) - np.log(scale)


def _log_peak(df: Value) -> Value:
    """The standard log-density at zero, without the difference of log-gammas that cancels at large df."""
    half = df / 2
    return half * log1pmx(1 / df) + (stirling_error(half + 0.5) - stirling_error(half)) - LOG_SQRT_2PI


def _standard_logcdf(z: Value, df: Value) -> Value:
    tail = log_beta_lower(df / 2, 0.5, np.log(df) - 2 * np.log(abs(z))) - np.log(2)
    # The logit is infinite at zero, where the series takes over.
    central = np.log(0.5 + np.exp(_log_peak(df)) * z * (1 - (1 + 1 / df) * z**2 / 6))
    return np.where(z**2 * (1 + 1 / df) < 1e-6, central, np.where(z < 0, tail, log1mexp(tail)))


@StudentT.define
def logcdf(y: Value, df: Value, loc: Value, scale: Value) -> Value:
    return _standard_logcdf((y - loc) / scale, df)


@StudentT.define
def logsf(y: Value, df: Value, loc: Value, scale: Value) -> Value:
    return _standard_logcdf(-((y - loc) / scale), df)


def _standard_ppf(p: Value, df: Value) -> Value:
    """By symmetry, so that the search needs only one of the tails."""
    smaller = np.where(p < 0.5, p, 1 - p)
    z = ndtri(smaller)
    guess = z * np.sqrt(expm1_ratio(z**2 / (df + 0.5)) * (1 + 0.5 / df))
    root = z.trace.root(lambda t: _standard_logcdf(t, df) - np.log(smaller), -inf, inf, guess, False)
    return np.where(p < 0.5, root, -root)


@StudentT.define
def ppf(p: Value, df: Value, loc: Value, scale: Value) -> Value:
    return loc + scale * _standard_ppf(p, df)


@StudentT.define
def isf(q: Value, df: Value, loc: Value, scale: Value) -> Value:
    return loc - scale * _standard_ppf(q, df)


@StudentT.define
def mean(df: Value, loc: Value) -> Value:
    return np.where(df > 1, loc, np.nan)


@StudentT.define
def std(df: Value, scale: Value) -> Value:
    return np.where(df > 2, scale * np.sqrt(df / (df - 2)), np.where(df > 1, inf, np.nan))


@StudentT.define
def start(y: Value, scale: Value) -> Value:
    if scale is not None:
        return [{"df": 3, "loc": loc} for loc in clusters(y)]
    quartiles, spread = [y.quantile(share) for share in (0.5, 0.25, 0.75)], quartile_range(y) / 1.5
    # Below one degree of freedom, a narrow peak on a cluster can beat the overall fit.
    narrow = [{"df": 0.7, "loc": quartile, "scale": spread / 8} for quartile in quartiles]
    return [{"df": 5, "loc": quartiles[0], "scale": spread}, *narrow]


@StudentT.define
def limits() -> Value:
    return [limit(Normal, {"df": inf}, lambda: {"df": 300}, mu="loc", sigma="scale")]


@StudentT.define
def variate(rng: Value, df: Value, loc: Value, scale: Value) -> Value:
    # Bailey's polar method.
    radius = np.sqrt(df * np.expm1(2 * rng.exponential() / df))
    return loc + scale * radius * np.cos(np.pi * rng.uniform())


@StudentT.define
def to_scipy(stats: Value, df: Value, loc: Value, scale: Value) -> Value:
    return stats.t(df, loc, scale)
