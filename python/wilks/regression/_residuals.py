"""Quantile residuals."""

from __future__ import annotations

from math import inf, log
from typing import Any, TypeAlias

import numpy as np

from .._columns import Array
from .._law import only_where
from .._model import Model
from ..special import log1mexp

Tails: TypeAlias = tuple[Array, Array]  # the logs of the lower and the upper one

_LOG_NEARLY_ALL = log(0.999)


def quantile_residuals(
    dist: Model, lower: Array, upper: Array, after: Any, through: Any, *, rng: Any
) -> Array:
    """For responses in (lower, upper], exact where these are equal, and seen only in (after, through]."""
    from scipy.special import ndtri_exp

    if dist.law.discrete:
        lower = np.where(lower == upper, lower - 1, lower)
    elif dist.law.has_atom:
        lower = np.where(lower == upper, np.nextafter(lower, -inf), lower)
    # Both tails are kept in logs, so that a far outlier has a finite residual.
    first = _tails(dist, lower)
    last = first if (is_exact := np.array_equal(lower, upper)) else _tails(dist, upper)
    with np.errstate(invalid="ignore", divide="ignore"):
        below = first[0] if after is None else _log_between(_tails(dist, after), first)
        above = last[1] if through is None else _log_between(last, _tails(dist, through))
        if not is_exact:
            own = _log_between(first, last)
            share = np.maximum(np.random.default_rng(rng).random(len(lower)), 2.0**-54)
            below, above = (
                np.logaddexp(below, own + np.log(share)),
                np.logaddexp(above, own + np.log1p(-share)),
            )
        smaller = np.minimum(below, above)
        if after is not None or through is not None:
            smaller -= np.logaddexp(below, above)
        return np.asarray(np.copysign(ndtri_exp(smaller), below - above))


def _tails(dist: Model, y: Any) -> Tails:
    """The upper one is the complement of the lower, unless that would cost digits."""
    below = dist.logcdf(y)
    above, is_far = np.log(-np.expm1(np.minimum(below, _LOG_NEARLY_ALL))), below > _LOG_NEARLY_ALL
    return below, np.where(is_far, dist.logsf(only_where(is_far, y)), above) if is_far.any() else above


def _log_between(lower: Tails, upper: Tails) -> Array:
    is_high = lower[0] > log(0.5)
    whole, part = np.where(is_high, lower[1], upper[0]), np.where(is_high, upper[1], lower[0])
    return np.where(part < whole, whole + log1mexp(part - whole), -inf)
