"""A model with a threshold."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from .._domains import Domain, real
from .._expr import Expr, Value, Values
from .._family import Family
from .._law import OPEN, Law, Limit, Window
from .._model import Model
from .._problem import as_model
from .._slots import Slot
from .._variates import Variates
from ..families import Exponential, Pareto, Uniform
from .base import Composed, Modifier, known_support, starts_of
from .threshold_limits import threshold_limits

_WHOLE = Domain(-inf, inf, whole=True, known=True)
_RUNGS = 7
_INSTEAD: dict[Law, str] = {
    Pareto.formula_law: "Shifted(Lomax), which is the same family with its threshold at loc + scale",
    Uniform.formula_law: "Uniform alone, which is the same family",
}


class Shifted(Composed):
    """A model with a threshold: ``y - loc`` follows `model`.

    The likelihood of most such models is infinite where `loc` meets the least observation. The estimate is
    the regular local maximum; a fit raises, with the status ``"unbounded"``, if there is none.

    Parameters
    ----------
    model : family or model
        Its slots keep their names.
    loc : slot, optional
        The threshold. For a discrete family it is a whole number, and must be given.

    Examples
    --------
    >>> Shifted(Weibull(shape=2, scale=10), loc=5).support()
    (5.0, inf)
    """

    def __init__(self, model: Model | type[Family], loc: Slot = None) -> None:
        inner = as_model(model)
        super().__init__(ShiftedLaw(inner.law), {**inner.slots, "loc": loc})


class ShiftedLaw(Modifier):
    title = "Shifted"

    def __init__(self, inner: Law) -> None:
        super().__init__(inner, {"loc": _WHOLE if inner.discrete else real})
        self.singular |= not inner.discrete

    def around(self, inner: Law) -> ShiftedLaw:
        return ShiftedLaw(inner)

    def inner_response(self, y: Expr, p: Values) -> Value:
        return y - p["loc"]

    def support(self, p: Values) -> tuple[Value, Value]:
        loc = p["loc"]
        lower, upper = (
            end if loc.trace.number(end) in (-inf, inf) else loc + end for end in super().support(p)
        )
        return lower, upper

    def outside(self, y: Value, p: Values) -> tuple[Value, Value]:
        # `y` less loc and an end plus loc round apart; either may show that `y` is on that end.
        sides = []
        for side, end in enumerate(super().support(p)):
            beyond = super().outside(y, p)[side]
            if p["loc"].trace.number(end) not in (0, -inf, inf):
                also = self.inner.outside(y - p["loc"], self.to_inner(p))[side]
                beyond = beyond & also if self.closed_ends[side] else beyond | also
            sides.append(beyond)
        return sides[0], sides[1]

    def touching(self, y: Expr, p: Values, side: int) -> dict[str, Value]:
        if not p["loc"].on_parameters:
            return self.inner.touching(y - p["loc"], self.to_inner(p), side)
        end = y.trace.lift(super().support(p)[side])
        is_slot = any(end.id == value.id for value in p.values())
        is_known = not end.on_parameters if is_slot else y.trace.number(end) not in (None, -inf, inf)
        return {"loc": y - end} if is_known else {}

    def advice(self, status: str, stopped: Values) -> str | None:
        if status == "failed" and "loc" in stopped and (instead := _INSTEAD.get(self.inner)):
            return f"{self.inner.name} sets the ends of its support itself. Fix loc, or fit {instead}."
        return super().advice(status, stopped)

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        return self.inner.logpdf_inside(y - p["loc"], self.to_inner(p))

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        return self.inner.log_tail_inside(y - p["loc"], self.to_inner(p), upper)

    def log_between(self, lower: Expr, upper: Expr, p: Values) -> Value:
        return self.inner.log_between(lower - p["loc"], upper - p["loc"], self.to_inner(p))

    def quantile_inside(self, share: Expr, p: Values, upper: bool) -> Value:
        return p["loc"] + self.inner.quantile_inside(share, self.to_inner(p), upper)

    def expect(self, function: Callable[[Expr], Value], p: Values, window: Window = OPEN) -> Value:
        return self.inner.expect(lambda t: function(t + p["loc"]), self.to_inner(p), _unshifted(window, p))

    def mean(self, p: Values) -> Value:
        return p["loc"] + self.inner.mean(self.to_inner(p))

    def std(self, p: Values) -> Value:
        return self.inner.std(self.to_inner(p))

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        known = self.to_inner(fixed)
        thresholds = [fixed["loc"]] if "loc" in fixed else self._thresholds(y, known)
        return [
            {**start, "loc": loc} for loc in thresholds for start in starts_of(self.inner, y - loc, known)
        ]

    def _thresholds(self, y: Expr, known: Values) -> list[Value]:
        """A ladder of distances below the data, from well beyond their spread to within their spacing."""
        lower, upper = known_support(self.inner, y, known)
        if y.trace.number(lower) == -inf:
            return [y.median()]
        least, spread = y.min(), y.std()
        spacing = np.where(y > least, y, inf).min() - least
        nearest = np.minimum(spacing, spread / np.maximum(y.trace.lift(1).sum(), 1)) / 10
        room = (upper - lower) - (y.max() - least)
        farthest = np.where(room < 6 * spread, room / 2, 3 * spread)
        touching = least - np.where(np.isfinite(lower), lower, 0)
        return [touching - farthest * (nearest / farthest) ** step for step in np.linspace(0, 1, _RUNGS)]

    def closed_form(self, y: Expr, fixed: Values) -> Values | None:
        if "loc" not in fixed and self.inner is not Exponential.formula_law:
            return None
        loc = fixed.get("loc", y.min())
        maximum = self.inner.closed_form(y - loc, self.to_inner(fixed))
        return maximum and {**maximum, "loc": loc}

    def limits(self) -> list[Limit]:
        return threshold_limits(self.inner) + super().limits()

    def variate(self, rng: Variates, p: Values) -> Value:
        return self.inner.variate(rng, self.to_inner(p)) + p["loc"]

    def underlying(self, p: Values, window: Window) -> tuple[Law, Values, Window, Callable[[Value], Value]]:
        law, q, image, back = self.inner.underlying(self.to_inner(p), _unshifted(window, p))
        return law, q, image, lambda z: back(z) + p["loc"]

    def to_scipy(self, p: Values) -> Any:
        frozen = self.inner.to_scipy(self.to_inner(p))
        names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = dict(zip(names, frozen.args, strict=False)) | frozen.kwds
        return frozen.dist(**given | {"loc": given.get("loc", 0) + p["loc"]})


def _unshifted(window: Window, p: Values) -> Window:
    lower, upper = (None if end is None else end - p["loc"] for end in window)
    return OPEN if window is OPEN else (lower, upper)
