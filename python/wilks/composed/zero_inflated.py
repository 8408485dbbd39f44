"""A model with extra zeros."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._cache import cached_property
from .._domains import unit
from .._expr import Expr, Value, Values
from .._family import Family
from .._law import OPEN, Law, Window
from .._model import Model
from .._problem import as_model
from .._slots import Slot
from .._variates import Variates
from .._wrapper import Wrapper
from .base import Composed, Modifier, extreme, mean_of_parts, starts_of, weighted


class ZeroInflated(Composed):
    """A model with extra zeros: `y` is zero with probability `zero_prob`, and else follows `model`.

    For a continuous family the zeros are a point mass beside the density, and ``pdf(0)`` is that mass.

    Parameters
    ----------
    model : family or model
        Its slots keep their names.
    zero_prob : slot, optional
        The probability of an extra zero. An estimate of 0 has the status ``"boundary"``.

    Examples
    --------
    >>> ZeroInflated(Poisson(mu=4), zero_prob=0.25).mean()
    3.0
    """

    def __init__(self, model: Model | type[Family], zero_prob: Slot = None) -> None:
        inner = as_model(model)
        super().__init__(ZeroInflatedLaw(inner.law), {**inner.slots, "zero_prob": zero_prob})


class ZeroInflatedLaw(Modifier):
    title = "ZeroInflated"

    def __init__(self, inner: Law) -> None:
        super().__init__(inner, {"zero_prob": unit})
        self.has_atom = not inner.discrete

    def around(self, inner: Law) -> ZeroInflatedLaw:
        return ZeroInflatedLaw(inner)

    @cached_property
    def closed_ends(self) -> tuple[bool, bool]:
        return super(Wrapper, self).closed_ends

    def support(self, p: Values) -> tuple[Value, Value]:
        lower, upper = super().support(p)
        trace = p["zero_prob"].trace
        return extreme(np.minimum, [lower, 0], trace), extreme(np.maximum, [upper, 0], trace)

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        inner = self.to_inner(p)
        own_zeros = self.inner.logpdf(y.trace.lift(0), inner) if self.discrete else None
        at_zero = np.log(p["zero_prob"]) if own_zeros is None else _with_zeros(own_zeros, p["zero_prob"])
        return np.where(y == 0, at_zero, np.log1p(-p["zero_prob"]) + self.inner.logpdf(y, inner))

    def log_tail(self, y: Expr, p: Values, upper: bool) -> Value:
        return _diluted(self.inner.log_tail(y, self.to_inner(p), upper), y < 0 if upper else y >= 0, p)

    log_tail_inside = log_tail

    def log_between(self, lower: Expr, upper: Expr, p: Values) -> Value:
        return _diluted(self.inner.log_between(lower, upper, self.to_inner(p)), (lower < 0) & (upper >= 0), p)

    def quantile_inside(self, share: Expr, p: Values, upper: bool) -> Value:
        if self.discrete:
            return super().quantile_inside(share, p, upper)
        inner, zeros = self.to_inner(p), p["zero_prob"]
        before_zero = (1 - zeros) * np.exp(self.inner.log_tail(share.trace.lift(0), inner, upper))
        is_past = share > before_zero + zeros
        rest = np.minimum((share - zeros * is_past) / (1 - zeros), 1)
        return np.where(is_past | (share < before_zero), self.inner.quantile(rest, inner, upper), 0)

    def expect(self, function: Callable[[Expr], Value], p: Values, window: Window = OPEN) -> Value:
        inner, zeros, (lower, upper) = self.to_inner(p), p["zero_prob"], window
        at_zero, own = function(zeros.trace.lift(0)), self.inner.expect(function, inner, window)
        if window is OPEN:
            return weighted(zeros, at_zero) + weighted(1 - zeros, own)
        holds_zero = (lower is None or lower < 0) & (upper is None or upper >= 0)
        log_mass = self.inner.log_within(window, inner)
        return mean_of_parts([(zeros * holds_zero, 0, at_zero), (1 - zeros, log_mass, own)])

    def mean(self, p: Values) -> Value:
        return weighted(1 - p["zero_prob"], self.inner.mean(self.to_inner(p)))

    def std(self, p: Values) -> Value:
        inner, zeros = self.to_inner(p), p["zero_prob"]
        spread = np.hypot(self.inner.std(inner), weighted(np.sqrt(zeros), self.inner.mean(inner)))
        return weighted(np.sqrt(1 - zeros), spread)

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        known, zeros = self.to_inner(fixed), (y == 0).mean()
        with y.trace.among(y != 0):
            starts: list[Values] = [
                {**start, "zero_prob": zeros} for start in starts_of(self.inner, y, known)
            ]
        if self.discrete:  # the inner law may explain most of the zeros itself
            starts += [{**start, "zero_prob": zeros / 10} for start in starts_of(self.inner, y, known)]
        return starts

    def closed_form(self, y: Expr, fixed: Values) -> Values | None:
        if self.discrete:
            return None
        with y.trace.among(y != 0):
            maximum = self.inner.closed_form(y, self.to_inner(fixed))
        return maximum and {**maximum, "zero_prob": (y == 0).mean()}

    def degenerate(self, y: Expr, p: Values) -> Value:
        with y.trace.among(y != 0):
            condition = y.trace.lift(super().degenerate(y, p))
            return condition.max() if condition.on_rows else condition

    def variate(self, rng: Variates, p: Values) -> Value:
        return np.where(rng.uniform() < p["zero_prob"], 0, self.inner.variate(rng, self.to_inner(p)))


def _diluted(log_mass: Value, holds_zero: Value, p: Values) -> Value:
    """The log-probability of a set, from that under the inner law."""
    return np.where(holds_zero, _with_zeros(log_mass, p["zero_prob"]), np.log1p(-p["zero_prob"]) + log_mass)


def _with_zeros(log_mass: Value, zeros: Value) -> Value:
    """``log(zeros + (1 - zeros) * exp(log_mass))``, with its slope at ``zeros = 0`` and without underflow."""
    mass = np.where(log_mass > -700, np.exp(log_mass), 0)
    total = zeros + (1 - zeros) * mass
    small = np.where(total > 0, np.log(total), log_mass)
    return np.where(mass > 0.5, np.log1p((1 - zeros) * np.expm1(log_mass)), small)
