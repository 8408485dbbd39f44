"""A model renormalised to a window."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from numbers import Real

import numpy as np

from .._cache import cached_property
from .._domains import real
from .._expr import Expr, Value, Values
from .._family import Family
from .._law import OPEN, Law, Limit, Window, from_smaller_tail, has_run_away
from .._model import Model
from .._problem import as_model
from .._renamed import Renamed, limit
from .._sampling import variate_within
from .._slots import Slot
from .._variates import Variates
from ..families import Exponential, Normal
from .base import Composed, Modifier, extreme, starts_of, trace_of
from .shifted import ShiftedLaw

# How many deviations a normal's mean lies below the window, for its tail there to be nearly exponential.
_FAR = 10


class Truncated(Composed):
    """The distribution of `model` given that ``lower < y <= upper``.

    Unlike ``truncation=`` in `fit`, which describes the sampling, it makes the window a part of ``fit.dist``.

    Parameters
    ----------
    model : family or model
        Its slots keep their names.
    lower, upper : number, array, column name or Param, optional
        The window. An end that is left out, or is an infinite number, is open. A continuous value may equal
        `lower`; a count may not, so ``Truncated(Poisson, 0)`` is the Poisson without zeros.

    Examples
    --------
    >>> Truncated(Normal(0, 1), lower=0).support()
    (0.0, inf)
    """

    def __init__(self, model: Model | type[Family], lower: Slot = None, upper: Slot = None) -> None:
        inner = as_model(model)
        if isinstance(lower, Real) and isinstance(upper, Real) and float(lower) >= float(upper):
            raise ValueError(f"Truncated needs lower < upper, not {lower} and {upper}")
        ends = {
            name: end
            for name, end, open_end in (("lower", lower, -inf), ("upper", upper, inf))
            if not (end is None or (isinstance(end, Real) and end == open_end))
        }
        law = inner.law
        if isinstance(law, TruncatedLaw) and (merged := _overlap(law.own_of(inner.slots), ends)):
            law, ends = law.inner, merged
        super().__init__(TruncatedLaw(law, tuple(ends)), {**inner.slots, **ends})


def _overlap(*windows: Values) -> dict[str, Slot] | None:
    """The ends of the common part of windows, unless it takes more than numbers to tell."""
    ends = {}
    for name, tighter in (("lower", max), ("upper", min)):
        given = [window[name] for window in windows if name in window]
        if len(given) > 1 and not all(isinstance(end, Real) for end in given):
            return None
        if given:
            ends[name] = tighter(given)
    return ends


class TruncatedLaw(Modifier):
    title = "Truncated"

    def __init__(self, inner: Law, ends: tuple[str, ...]) -> None:
        if inner.periodic and len(ends) == 1:
            raise TypeError(f"{inner.name} is on a circle, so Truncated needs both ends of an arc")
        super().__init__(inner, dict.fromkeys(ends, real), ends)
        self.periodic &= not ends

    def around(self, inner: Law) -> TruncatedLaw:
        return TruncatedLaw(inner, tuple(self.own))

    @cached_property
    def closed_ends(self) -> tuple[bool, bool]:
        lower, upper = self.inner.closed_ends
        return lower or "lower" in self.own, upper or "upper" in self.own

    def _window(self, p: Values) -> tuple[Value, Value]:
        trace = trace_of(p)
        return trace.lift(p.get("lower", -inf)), trace.lift(p.get("upper", inf))

    def support(self, p: Values) -> tuple[Value, Value]:
        (lower, upper), (first, last) = self._window(p), super().support(p)
        trace = lower.trace
        if self.discrete:
            lower = np.floor(lower) + 1 if "lower" in p else lower
            upper = np.floor(upper) if "upper" in p else upper
        return extreme(np.maximum, [first, lower], trace), extreme(np.minimum, [last, upper], trace)

    def outside(self, y: Value, p: Values) -> tuple[Value, Value]:
        (lower, upper), (below, above) = self._window(p), self.inner.outside(y, self.to_inner(p))
        if "lower" in p:
            below = below | (y <= lower if self.discrete else y < lower)
        return below, (above | (y > upper) if "upper" in p else above)

    def touching(self, y: Expr, p: Values, side: int) -> dict[str, Value]:
        end = ("lower", "upper")[side]
        own = {end: y} if end in p and p[end].on_parameters and not self.discrete else {}
        return self.inner.touching(y, self.to_inner(p), side) | own

    def degenerate(self, y: Expr, p: Values) -> Value:
        is_far = has_run_away(y.trace.lift(self._log_total(p)), self.to_inner(p))
        window = _as_window(*self._window(p))
        return np.maximum(self.inner.degenerate_within(y, self.to_inner(p), window), is_far)

    def _log_mass(self, lower: Value, upper: Value, p: Values) -> Value:
        """Under the inner law."""
        return self.inner.log_within(_as_window(lower, upper), self.to_inner(p))

    def _log_total(self, p: Values) -> Value:
        return self._log_mass(*self._window(p), p)

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        return self.inner.logpdf_inside(y, self.to_inner(p)) - self._log_total(p)

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        first, last = self._window(p)

        def tail(at: Expr, of_upper: bool) -> Value:
            low, high = (at, last) if of_upper else (first, at)
            return self._log_mass(low, high, p) - self._log_total(p)

        return from_smaller_tail(tail, y, upper)

    def log_between(self, lower: Expr, upper: Expr, p: Values) -> Value:
        first, last = self._window(p)
        low, high = np.maximum(lower, first), np.minimum(upper, last)
        return np.where(low >= high, -inf, self._log_mass(low, high, p) - self._log_total(p))

    def expect(self, function: Callable[[Expr], Value], p: Values, window: Window = OPEN) -> Value:
        """Left to the inner law, which knows where its mass lies."""
        (first, last), (lower, upper) = self._window(p), window
        first = first if lower is None else np.maximum(first, lower)
        last = last if upper is None else np.minimum(last, upper)
        return self.inner.expect(function, self.to_inner(p), _as_window(first, last) if self.own else window)

    def limits(self) -> list[Limit]:
        """Far above its mean, the tail of a normal is exponential."""
        renamed = self.inner if isinstance(self.inner, Renamed) else Renamed(self.inner, {})
        if renamed.inner is not Normal.formula_law or tuple(self.own) != ("lower",):
            return super().limits()

        def near(lower: Value, limit_scale: Value) -> Values:
            return renamed.to_outer({"mu": lower - _FAR**2 * limit_scale, "sigma": _FAR * limit_scale})

        at = renamed.to_outer({"mu": -inf, "sigma": inf})
        return [limit(ShiftedLaw(Exponential.formula_law), at, near, loc="lower", scale="limit_scale")]

    def variate(self, rng: Variates, p: Values) -> Value:
        return variate_within(self.inner, rng, self.to_inner(p), _as_window(*self._window(p)))

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        margin = (y.max() - y.min()) / 100
        ends = self.own_of({"lower": y.min() - margin, "upper": y.max() + margin})
        return [{**start, **ends} for start in starts_of(self.inner, y, self.to_inner(fixed))]


def _as_window(lower: Value, upper: Value) -> Window:
    number = lower.trace.number
    return None if number(lower) == -inf else lower, None if number(upper) == inf else upper
