"""Angles: values that are the same after a whole turn."""

from __future__ import annotations

from math import inf, pi

import numpy as np

from .._expr import Expr, Value, Values
from .._law import Law
from .._renamed import Renamed


def _nearest_branch(angle: Value, centre: Value) -> Value:
    """The same angle in ``(centre - pi, centre + pi]``."""
    return angle - 2 * pi * np.ceil((angle - centre - pi) / (2 * pi))


class Circular(Renamed):
    """A law on the turn around its parameter `centre`, with a periodic density, for angles on any branch."""

    def __init__(self, name: str, inner: Law, centre: str) -> None:
        super().__init__(inner, {})
        self.name, self.centre = name, centre

    def support(self, p: Values) -> tuple[Value, Value]:
        return -inf, inf

    def _range(self, p: Values) -> tuple[Value, Value]:
        return self.inner.support(p)

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        first, last = self._range(p)
        on_turn = np.where((y < first) | (y > last), _nearest_branch(y, p[self.centre]), y)
        return self.inner.log_tail(on_turn, p, upper)

    def report(self, p: Values, free: list[str]) -> Values:
        return super().report({**p, self.centre: _nearest_branch(p[self.centre], 0)}, free)
