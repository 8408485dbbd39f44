"""What the tails do at the ends of the doubles, where a quadrature cannot tell whether a mean exists."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from .._expr import Expr, Value, Values
from .._law import Law
from .._model import Model
from ..composed.base import compute
from ._magnitudes import log_size

# Depths are logs of the distance, towards both infinities and towards zero from both sides.
_RATIO = 1.1
_DEPTHS = np.outer([_RATIO**-2, 1 / _RATIO, 1], [680, 340, 170])
_LOG_DISTANCES = _DEPTHS[..., None] * [1, 1, -1, -1]
_POINTS = np.exp(_LOG_DISTANCES) * [1, -1, 1, -1]
_ROUNDING = 1e-14
_STEADY = 0.999  # allows for an offset to the depth in its logarithm
_LOG_LIGHT, _LOG_NEGLIGIBLE, _LOG_OVERFLOW = -1e6, -60, 720


class FarTails:
    """Logs at those depths: of the mass of `p` for each unit of depth, and of that times ``abs(log(q))``."""

    def __init__(self, p: Model, q: Model, dimensions: int) -> None:
        y, log_distance = (one.reshape(one.shape + (1,) * dimensions) for one in (_POINTS, _LOG_DISTANCES))
        self._mass = compute(_log_density, p.law, p._values, y) + log_distance
        with np.errstate(invalid="ignore", over="ignore"):
            self._terms = self._mass + compute(_log_loss, q.law, q._values, y)

    def diverge(self) -> Any:
        """Whether one falls as a power, while ``-log(q)`` grows at least as fast.

        The terms are then ``a + b * depth + c * log(depth)``. Among three depths in a fixed ratio they rise
        twice by the same amount for `c`, and by a growing one for `b`, whose sign this tells.
        """
        with np.errstate(invalid="ignore", over="ignore"):
            (fall, next_fall), (rise, next_rise) = np.diff(self._mass, axis=0), np.diff(self._terms, axis=0)
            noise = _ROUNDING * (100 * _DEPTHS.max() + abs(self._mass[-1]))
            bend = abs(next_fall - _RATIO * fall)
            is_power = (fall < -100 * noise) & (bend < -1e-3 * fall)
            margin = np.where(bend > noise, 10 * bend, -noise)
            grows = is_power & (next_rise - _STEADY * np.maximum(rise, 0) > margin)
        # The farthest three at which the formulas hold decide.
        has_given_out = (self._mass[-1] != -inf) & np.isnan(self._terms[-1])
        return np.take_along_axis(grows, has_given_out.argmin(axis=0)[None], 0).any(axis=(0, 1))

    def may_feign_infinity(self) -> Any:
        """Whether a heavy tail still counts where formulas overflow, although no term is vast."""
        (mass, next_mass), term = self._mass[:2, -1, :2], self._terms[0, -1, :2]
        counts = np.fmax(mass, np.where(mass > _LOG_LIGHT, term, -inf)) > _LOG_NEGLIGIBLE
        reaches = counts | (next_mass > mass)
        return reaches.any(axis=0) & ~(self._terms > _LOG_OVERFLOW).any(axis=(0, 1, 2))


def _log_density(law: Law, p: Values, y: Expr) -> Value:
    """NaN where the formula has given out."""
    value = y.trace.lift(law.logpdf(y, p))
    return np.where(np.logical_or(*law.outside(y, p)) | (log_size(value) < inf), value, np.nan)


def _log_loss(law: Law, p: Values, y: Expr) -> Value:
    size = log_size(y.trace.lift(law.logpdf(y, p)))
    return np.where(size < inf, size, np.nan)
