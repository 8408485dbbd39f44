from math import log, pi

import numpy as np

from .._domains import nonnegative, real
from .._expr import Value
from .._family import Family, family
from ..special import log1mexp, log_i0e, ndtri
from ._bell_tail import DROP, log_mass
from ._circular import CircularLaw
from ._formulas import given_or


@family(mu=real, kappa=nonnegative, support=lambda mu: (mu - pi, mu + pi))
def OneTurn(y: Value, mu: Value, kappa: Value) -> Value:
    """The von Mises distribution on the turn that is centred on `mu`."""
    return -kappa * _versine(y - mu) - log_i0e(kappa) - log(2 * pi)


def _versine(angle: Value) -> Value:
    """``1 - cos(angle)``."""
    return 2 * np.sin(0.5 * angle) ** 2


def _direction(y: Value) -> Value:
    return np.arctan2(np.sin(y).mean(), np.cos(y).mean())


def _centred_logcdf(angle: Value, kappa: Value) -> Value:
    distance = np.where(angle < 0, -angle, angle)
    haversine = (_versine(distance) + DROP / kappa) / 2
    end = np.where(haversine < 1, 2 * np.arcsin(np.sqrt(haversine)), pi)
    mass = log_mass(lambda t: -kappa * _versine(t), distance, np.maximum(end - distance, 0))
    smaller = mass - log_i0e(kappa) - log(2 * pi)
    return np.where(angle < 0, smaller, log1mexp(smaller))


@OneTurn.define
def logcdf(y: Value, mu: Value, kappa: Value) -> Value:
    return _centred_logcdf(y - mu, kappa)


@OneTurn.define
def logsf(y: Value, mu: Value, kappa: Value) -> Value:
    return _centred_logcdf(mu - y, kappa)


@OneTurn.define
def rough_ppf(p: Value, mu: Value, kappa: Value) -> Value:
    return mu + 2 * np.arctan(ndtri(p) / np.sqrt(1 + 4 * kappa))


@OneTurn.define
def mean(mu: Value) -> Value:
    return mu


@OneTurn.define
def closed_form(y: Value, kappa: Value) -> Value:
    return None if kappa is None else {"mu": _direction(y)}


@OneTurn.define
def start(y: Value, mu: Value) -> Value:
    mu = given_or(mu, _direction(y))
    shortfall = np.minimum(_versine(y - mu).mean(), 0.999)  # of the mean resultant's length from 1
    length = 1 - shortfall
    return {"mu": mu, "kappa": length * (2 - length**2) / (shortfall * (1 + length))}


@OneTurn.define
def variate(rng: Value, mu: Value, kappa: Value) -> Value:
    return mu + rng.von_mises(kappa)


@OneTurn.define
def to_scipy(stats: Value, mu: Value, kappa: Value) -> Value:
    return stats.vonmises(kappa, mu)


class VonMises(Family):
    """The von Mises distribution of angles in radians, with direction `mu` and concentration `kappa`.

    Angles may be on any branch, and `mu` is estimated in ``(-pi, pi]``. Probabilities accumulate from
    ``mu - pi``; quantiles, moments and random values are on the turn that begins there.
    """

    formula_law = CircularLaw("VonMises", OneTurn.formula_law, "mu")
