"""A model for a function of the response."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf, nan
from typing import NamedTuple, cast

import numpy as np

from .._cache import cached_property
from .._domains import real
from .._expr import Expr, Trace, Value, Values
from .._family import ByName, Family, Formula
from .._law import OPEN, Law, Window, only_where, stand_ins
from .._model import Model
from .._problem import as_model
from .._sampling import variate_within
from .._slots import Slot
from .._variates import Variates
from .._wrapper import Wrapper
from .base import Composed, Modifier, compute, log_density, starts_of, trace_of
from .transformation import Argument, Ends, find_support, keyword_arguments

# Values to try for an argument of g. At zero itself, a naive formula may divide by it.
_SCANNED = (1.0, 0.5, 0.01, -0.5, -1.0, 2.0, -2.0, 3.0, -3.0)
_REFINEMENTS = (0.3, 0.05)

# Of the size of g's values. Below it, an argument of g and the inner location are collinear to rounding.
_LEAST_SPREAD = 1e-3


class Transformed(Composed):
    """A model for which ``g(y, ...)`` follows `model`. The Jacobian is derived.

    Parameters
    ----------
    model : family or model
        A continuous one. Its slots keep their names.
    g : callable
        A monotone function of `y`, rising or falling, written with NumPy. Its keyword-only arguments are real
        parameters, and a default value is the start of one.
    support : (float, float) or callable, optional
        The range of `y`, or a function of the arguments of `g` that returns it. By default it is the range on
        which `g` is defined and monotone; the positive one, if zero divides two such ranges.
    **slots
        For the keyword-only arguments of `g`: a number fixes one, and a `Param` bounds it.

    Examples
    --------
    >>> Transformed(Normal, np.log)
    Transformed(Normal, log)
    >>> box_cox = Transformed(Normal, lambda y, *, lam: (y**lam - 1) / lam)
    """

    def __init__(
        self,
        model: Model | type[Family],
        g: Formula,
        *,
        support: tuple[float, float] | Formula | None = None,
        **slots: Slot,
    ) -> None:
        inner = as_model(model)
        if inner.law.discrete:
            raise TypeError(f"Transformed needs a continuous model, and {inner.law.name} is discrete")
        defaults = keyword_arguments(g)
        if unknown := slots.keys() - defaults.keys():
            raise TypeError(f"g has no keyword-only argument {unknown.pop()!r}; it has {list(defaults)}")
        defaults |= {
            name: slot.start for name, slot in slots.items() if getattr(slot, "start", None) is not None
        }
        ends: Formula | Ends
        if support is None:
            fixed = {name: float(slot) for name, slot in slots.items() if isinstance(slot, int | float)}
            ends = find_support(g, list(defaults), fixed, inner.law)
        elif callable(support):
            ends = support
        elif len(support) == 2 and support[0] < support[1]:
            ends = Ends(float(support[0]), float(support[1]))
        else:
            raise ValueError(f"support must be (lower, upper) with lower < upper, not {support!r}")
        law = TransformedLaw(inner.law, _Transformation(g, ends, tuple(defaults.items())))
        super().__init__(law, {**inner.slots, **slots})


class _Transformation(NamedTuple):
    g: Formula
    support: Formula | Ends
    defaults: tuple[tuple[str, float | None], ...]


class TransformedLaw(Modifier):
    title = "Transformed"

    def __init__(self, inner: Law, transformation: _Transformation) -> None:
        super().__init__(inner, {name: real for name, _ in transformation.defaults}, transformation)
        self.transformation = transformation
        self.may_lack_mass = True
        self.pure &= isinstance(transformation.g, np.ufunc) and isinstance(transformation.support, Ends)
        self._support = ByName(cast(Formula, transformation.support), 0, self.own)
        ends = transformation.support if isinstance(transformation.support, Ends) else ()
        self._thresholds = {
            end.name: (side, end.sign) for side, end in enumerate(ends) if isinstance(end, Argument)
        }
        self.singular |= bool(self._thresholds) or not ends  # a density can be infinite at an end that moves

    def around(self, inner: Law) -> TransformedLaw:
        return TransformedLaw(inner, self.transformation)

    def arguments(self, slots: Values) -> list[str]:
        return [
            getattr(self.transformation.g, "__name__", "g").replace("<lambda>", "g"),
            *super().arguments(slots),
        ]

    @cached_property
    def closed_ends(self) -> tuple[bool, bool]:
        return super(Wrapper, self).closed_ends

    def support(self, p: Values) -> tuple[Value, Value]:
        lower, upper = self._support(p)
        return lower, upper

    def inner_response(self, y: Expr, p: Values) -> Expr:
        """Box and Cox's formula, as it is written, is 0 / 0 at the power 0."""
        return y.trace.with_logs(lambda t: self._g(t, p), y) if self.own else self._g(y, p)

    def _g(self, y: Expr, p: Values) -> Expr:
        return y.trace.lift(self.transformation.g(y, **self.own_of(p)))

    def sketch(self, trace: Trace) -> list[Value]:
        y, *values = stand_ins(trace, 1 + len(self.own))
        p = dict(zip(self.own, values, strict=True))
        return [self.inner_response(y, p), *self.support(p), *super().sketch(trace)]

    def _slope(self, y: Value, p: Values) -> Value:
        return y.trace.slope(lambda t: self._g(t, p), y)

    def _rises(self, y: Expr, p: Values) -> Value:
        """Judged at one point, so that a `g` that turns among the data has no density there."""
        lower, upper = map(y.trace.lift, self.support(p))
        if_bounded_below = np.where(
            upper < inf, lower + 0.37 * (upper - lower), lower + 0.37 * (1 + abs(lower))
        )
        otherwise = np.where(upper < inf, upper - 0.37 * (1 + abs(upper)), 0.37)
        return self._slope(np.where(lower > -inf, if_bounded_below, otherwise), p) > 0

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        z, slope = self.inner_response(y, p), self._slope(y, p)
        density = log_density(self.inner, z, self.to_inner(p))
        turned = np.where(self._rises(y, p), slope < 0, slope > 0)
        # Where the density dwarfs it, the slope may have overflowed.
        return np.where(turned, nan, np.where(density < -1e19, density, density + np.log(abs(slope))))

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        z, rises = self.inner_response(y, p), self._rises(y, p)
        same, mirrored = (
            self.inner.log_tail(only_where(needed, z), self.to_inner(p), side)
            for needed, side in ((rises, upper), (~rises, not upper))
        )
        return np.where(rises, same, mirrored)

    def quantile_inside(self, share: Expr, p: Values, upper: bool) -> Value:
        rises = self._rises(share, p)
        same, mirrored = (
            self.inner.quantile_inside(only_where(needed, share), self.to_inner(p), side)
            for needed, side in ((rises, upper), (~rises, not upper))
        )
        return self._invert(np.where(rises, same, mirrored), p)

    def variate(self, rng: Variates, p: Values) -> Value:
        """The inner law may have mass that no value maps to, as below Box and Cox's -1 / lambda."""
        law, q, image, back = self.underlying(p, OPEN)
        return back(variate_within(law, rng, q, image))

    def underlying(self, p: Values, window: Window) -> tuple[Law, Values, Window, Callable[[Value], Value]]:
        trace = trace_of(p)
        law, q, image, back = self.inner.underlying(self.to_inner(p), self._image(window, p))
        return law, q, image, lambda z: self._invert(trace.lift(back(z)), p)

    def _image(self, window: Window, p: Values) -> Window:
        """Where the inner response lies if the value is in the window."""
        trace = trace_of(p)

        def limit_at(end: Expr, inward: int) -> Value:
            at, near = (
                self.inner_response(y, p) for y in (end, np.clip(end, -1e300, 1e300) + inward * 1e-300)
            )
            return np.where(np.isnan(at), near, at)

        first, last = map(limit_at, map(trace.lift, self.range_within(*window, p)), (1, -1))
        rises = self._rises(first, p)
        ends: Value = np.fmax(np.where(rises, first, last), -inf), np.fmin(np.where(rises, last, first), inf)
        return trace.lift(ends[0]), trace.lift(ends[1])

    def _invert(self, z: Expr, p: Values) -> Value:
        sign = 2 * self._rises(z, p) - 1
        return z.trace.root(lambda t: sign * (self.inner_response(t, p) - z), *self.support(p), nan, False)

    def expect(self, function: Callable[[Expr], Value], p: Values, window: Window = OPEN) -> Value:
        """Left to a composed inner law, which knows of narrow components that one integral would miss."""
        if type(self.inner).expect is Law.expect:
            return Law.expect(self, function, p, window)
        ends = self._image(window, p)
        return self.inner.expect(lambda z: function(self._invert(z, p)), self.to_inner(p), ends)

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        """From the defaults, and from a scan: the inner parameters follow `g` along a long, bent ridge."""
        given = {name: 1.0 if default is None else default for name, default in self.transformation.defaults}
        points = []
        for gap in (1, 0.1, 0.01) if self._thresholds else (0,):
            ends = (y.min() - gap * y.std(), y.max() + gap * y.std())
            thresholds = {name: sign * ends[side] for name, (side, sign) in self._thresholds.items()}
            points.append({**given, **thresholds, **self.own_of(fixed)})
        if not self._starts_at(y, points[0], fixed):
            return []
        scanned = points[0]
        for name in self.own:
            if name not in fixed and name not in self._thresholds:
                scanned = {
                    **scanned,
                    name: _scan(partial(self._loglik, y, scanned, fixed, name), given[name]),
                }
        if not self._thresholds and all(default is None for _, default in self.transformation.defaults):
            points = []
        return [start for point in (*points, scanned) for start in self._starts_at(y, point, fixed)]

    def _starts_at(self, y: Expr, point: Values, fixed: Values) -> list[Values]:
        own = {name: y.trace.lift(value) for name, value in point.items()}
        return [
            {**start, **own}
            for start in starts_of(self.inner, self.inner_response(y, own), self.to_inner(fixed))
        ]

    def _loglik(self, y: Expr, point: Values, fixed: Values, name: str, value: Value) -> Value:
        start = {**self._starts_at(y, {**point, name: value}, fixed)[0], **fixed}
        p = {key: y.trace.lift(start.get(key, nan)) for key in self.domains}
        total = y.trace.lift(self.logpdf_inside(y, p)).sum()
        return np.where(np.isfinite(total), total, -inf)

    def advice(self, status: str, stopped: Values) -> str | None:
        own, inner = list(self.own_of(stopped)), self.to_inner(stopped)
        are_numbers = all(isinstance(inner.get(name), float) for name in self.inner.domains)
        if own and are_numbers and compute(_relative_spread, self.inner, inner, 0.25) < _LEAST_SPREAD:
            return (
                f"Where the search ended, the values of g differ so little that rounding hides the effect of "
                f"{', '.join(own)}; a maximum may still exist. Divide y by its median, which leaves a "
                "Box-Cox power as it is, or write g so that it is near zero among the data."
            )
        return super().advice(status, stopped)

    def closed_form(self, y: Expr, fixed: Values) -> Values | None:
        if not fixed.keys() >= self.own.keys():
            return None
        return self.inner.closed_form(self.inner_response(y, fixed), self.to_inner(fixed))


def _relative_spread(law: Law, p: Values, tail: Expr) -> Value:
    low, high = (law.quantile(tail, p, upper) for upper in (False, True))
    return (high - low) / (abs(high) + abs(low))


def _scan(loglik: Callable[[Value], Value], first: float) -> Value:
    """The best of some values, moved to the tops of parabolas."""
    best: Value = first
    highest = loglik(first)

    def consider(value: Value) -> Value:
        nonlocal best, highest
        height = loglik(value)
        best, highest = np.where(height > highest, value, best), np.maximum(height, highest)
        return height

    for value in _SCANNED:
        consider(value)
    for step in _REFINEMENTS:
        centre, middle = best, highest
        left, right = consider(centre - step), consider(centre + step)
        consider(centre + step * (right - left) / (2 * (2 * middle - left - right)))
    return best
