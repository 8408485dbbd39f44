import numpy as np

from .._domains import positive, real
from .._expr import Value
from .._family import family
from .._renamed import limit
from ..special import log1mexp, log_ndtr, log_ndtr_scaled, ndtri
from ._formulas import accurate_tail, given_or, log_mills_ratio, skewness
from ._shifted_exponential import ShiftedExponential
from .normal import Normal


@family(mu=real, sigma=positive, tau=positive)
def ExGaussian(y: Value, mu: Value, sigma: Value, tau: Value) -> Value:
    """The sum of a normal with mean `mu` and deviation `sigma`, and an exponential with mean `tau`."""
    return _log_delayed((y - mu) / sigma, sigma / tau) - np.log(tau)


def _log_delayed(z: Value, rate: Value) -> Value:
    """The log of the probability that the normal part is below `z` and the sum above it."""
    right = log_ndtr(z - rate) - rate * (z - 0.5 * rate)
    return np.where(z > rate, right, log_ndtr_scaled(z - rate) - 0.5 * z**2)


@ExGaussian.define
def logcdf(y: Value, mu: Value, sigma: Value, tau: Value) -> Value:
    z, half_rate = (y - mu) / sigma, 0.5 * sigma / tau
    return log_ndtr(z) + log1mexp(log_mills_ratio(z - half_rate, half_rate))


@ExGaussian.define
def logsf(y: Value, mu: Value, sigma: Value, tau: Value) -> Value:
    z = (y - mu) / sigma
    direct = np.logaddexp(log_ndtr(-z), _log_delayed(z, sigma / tau))
    return accurate_tail(direct, logcdf(y, mu, sigma, tau))


@ExGaussian.define
def rough_ppf(p: Value, mu: Value, sigma: Value, tau: Value) -> Value:
    return mu + sigma * ndtri(p) - tau * np.log1p(-p)


@ExGaussian.define
def mean(mu: Value, tau: Value) -> Value:
    return mu + tau


@ExGaussian.define
def std(sigma: Value, tau: Value) -> Value:
    return np.hypot(sigma, tau)


@ExGaussian.define
def start(y: Value, mu: Value, sigma: Value, tau: Value) -> Value:
    def with_share(share: Value) -> Value:
        """From the moments, if `tau` is this share of the standard deviation."""
        delay = given_or(tau, share * y.std())
        return {"mu": y.mean() - delay, "sigma": y.std() * np.sqrt(1 - share**2), "tau": delay}

    # A sharp left edge can make a second maximum.
    return [with_share(np.cbrt(np.clip(skewness(y) / 2, 0.01, 0.8))), with_share(0.97)]


@ExGaussian.define
def limits() -> Value:
    def near_normal(mu: Value, sigma: Value) -> Value:
        return {"mu": mu - 0.2 * sigma, "tau": 0.2 * sigma}

    return [
        limit(Normal, {"tau": 0}, near_normal),
        limit(ShiftedExponential, {"sigma": 0}, lambda tau: {"sigma": tau / 30}, loc="mu", scale="tau"),
    ]


@ExGaussian.define
def variate(rng: Value, mu: Value, sigma: Value, tau: Value) -> Value:
    return mu + sigma * rng.normal() + tau * rng.exponential()


@ExGaussian.define
def to_scipy(stats: Value, mu: Value, sigma: Value, tau: Value) -> Value:
    return stats.exponnorm(tau / sigma, mu, sigma)
