"""Quantile residuals."""

from __future__ import annotations

from math import inf, log
from typing import Any

import numpy as np

from .._columns import Array
from .._model import Model
from ..special import log1mexp


def quantile_residuals(
    dist: Model, lower: Array, upper: Array, after: Any, through: Any, *, rng: np.random.Generator
) -> Array:
    """For responses in (lower, upper], exact where these are equal, and seen only in (after, through]."""
    from scipy.special import ndtri_exp

    if dist.law.discrete:
        lower = np.where(lower == upper, lower - 1, lower)
    elif dist.law.has_atom:
        lower = np.where(lower == upper, np.nextafter(lower, -inf), lower)
    after, through = -inf if after is None else after, inf if through is None else through
    share = np.maximum(rng.random(len(lower)), 2.0**-54)
    # Both tails are kept in logs, so that a far outlier has a finite residual.
    with np.errstate(invalid="ignore", divide="ignore"):
        own = _log_between(dist, lower, upper)
        below = np.logaddexp(_log_between(dist, after, lower), own + np.log(share))
        above = np.logaddexp(_log_between(dist, upper, through), own + np.log1p(-share))
        tail = ndtri_exp(np.minimum(below, above) - np.logaddexp(below, above))
    return np.asarray(np.where(below < above, tail, -tail))


def _log_between(dist: Model, lower: Any, upper: Any) -> Array:
    below = dist.logcdf(lower)
    is_high = below > log(0.5)
    whole = np.where(is_high, dist.logsf(lower), dist.logcdf(upper))
    part = np.where(is_high, dist.logsf(upper), below)
    return np.where(part < whole, whole + log1mexp(part - whole), -inf)
