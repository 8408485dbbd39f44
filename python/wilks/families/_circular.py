"""Angles: values that are the same after a whole turn."""

from __future__ import annotations

from math import inf, pi

import numpy as np

from .._expr import Expr, Value, Values
from .._family import FormulaLaw
from .._law import only_where


def _nearest_branch(angle: Value, centre: Value) -> Value:
    """The same angle in ``(centre - pi, centre + pi]``."""
    return angle - 2 * pi * np.ceil((angle - centre - pi) / (2 * pi))


class CircularLaw(FormulaLaw):
    """Extends a law with a periodic density, from the turn around its `centre` to angles on any branch."""

    periodic = True

    def __init__(self, name: str, turn: FormulaLaw, centre: str) -> None:
        super().__init__(name, turn.domains)
        self.formulas = {role: formula for role, formula in turn.formulas.items() if role != "support"}
        self.turn, self.centre, self.pure = turn, centre, turn.pure

    def _range(self, p: Values) -> tuple[Value, Value]:
        return self.turn.support(p)

    def _on_turn(self, angle: Value, p: Values) -> Value:
        first, last = self._range(p)
        moved = np.where(np.isinf(angle), np.clip(angle, first, last), _nearest_branch(angle, p[self.centre]))
        return np.where((angle < first) | (angle > last), moved, angle)

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        return self.turn.log_tail(self._on_turn(y, p), p, upper)

    def log_between(self, lower: Expr, upper: Expr, p: Values) -> Value:
        first, last = self.range_within(lower, upper, p)
        start = self._on_turn(first, p)
        end, seam = start + (last - first), self._range(p)[1]
        up_to_seam = self.turn.log_between(only_where(start < seam, start), end, p)
        past_seam = self.turn.log_tail(end - 2 * pi, p, upper=False)
        return np.where(
            start < seam, np.where(end > seam, np.logaddexp(up_to_seam, past_seam), up_to_seam), past_seam
        )

    def range_within(self, lower: Expr | None, upper: Expr | None, p: Values) -> tuple[Value, Value]:
        """Two finite ends make an arc, which may cross the point opposite the centre."""
        low, high = (
            p[self.centre].trace.lift(-inf if lower is None else lower),
            inf if upper is None else upper,
        )
        is_arc = np.isfinite(low) & np.isfinite(high)
        last = np.where(is_arc, np.minimum(high, low + 2 * pi), self._on_turn(high, p))
        return np.where(is_arc, low, self._on_turn(low, p)), last

    def quantile_inside(self, share: Expr, p: Values, upper: bool) -> Value:
        return self.turn.quantile_inside(share, p, upper)

    def report(self, p: Values, free: list[str]) -> Values:
        return super().report({**p, self.centre: _nearest_branch(p[self.centre], 0)}, free)
