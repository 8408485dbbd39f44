"""Takes a predictor's trend out of the responses, so that starting rules see one sample."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._cache import CACHE_SIZE
from .._evaluate import evaluate
from .._expr import Expr, Value
from .._law import Law, probes_of
from ._links import Link

_RESPONSES = np.array([[-0.6], [0.3], [0.8], [1.7], [4.1], [9.3], [40.0]])
_CHANGE = 0.4


class Trend(NamedTuple):
    """A predictor that moves the distribution of the response or, if it stretches, of its logarithm."""

    slot: str
    stretches: bool

    def residual(self, y: Expr, predictor: Value) -> Value:
        return (np.log(abs(y)) if self.stretches else y) - predictor

    def removed(self, y: Expr, predictor: Value) -> Expr:
        return y.trace.lift(y * np.exp(-predictor) if self.stretches else y - predictor)


@lru_cache(CACHE_SIZE)
def trend_of(law: Law, slot: str, link: Link) -> Trend | None:
    """Found by trial, so that users' families have one too. A mistake would only cost a poorer start."""
    if law.discrete or law.periodic:
        return None
    for trend in (Trend(slot, stretches=False), Trend(slot, stretches=True)):
        gaps = np.asarray(evaluate(_asymmetry, (law, trend, link), _RESPONSES, *probes_of(law), pure=False))
        gaps = gaps[~np.isnan(gaps)]
        if gaps.size and gaps.max() < 1e-8:
            return trend if _is_worth_fitting(law, slot, link) else None
    return None


def _is_worth_fitting(law: Law, slot: str, link: Link) -> bool:
    """Not if every start leads to the one maximum, unless the trend is that maximum."""
    if law.least_squares or law.singular or law.has_moving_end or law.limits():
        return True
    bends = evaluate(_bend, (law, slot, link), _RESPONSES, *probes_of(law), pure=False)
    return bool(np.any(bends > 1e-8))


def _changed(law: Law, slot: str, link: Link, change: float, y: Expr, values: tuple[Expr, ...]) -> Value:
    """The log-density after a change of the predictor."""
    p = dict(zip(law.domains, values, strict=True))
    return law.logpdf(y, p | {slot: link.parameter(link.predictor(p[slot]) + change)})


def _bend(law: Law, slot: str, link: Link, y: Expr, *values: Expr) -> Value:
    below, here, above = (_changed(law, slot, link, change, y, values) for change in (-_CHANGE, 0, _CHANGE))
    return below - 2 * here + above


def _asymmetry(law: Law, trend: Trend, link: Link, y: Expr, *values: Expr) -> Value:
    """How far a change of the predictor is from the same as taking that change out of the response."""
    changed = _changed(law, trend.slot, link, _CHANGE, y, values)
    removed = _changed(law, trend.slot, link, 0, trend.removed(y, _CHANGE), values)
    return abs(changed - removed + trend.stretches * _CHANGE) / (1 + abs(removed))
