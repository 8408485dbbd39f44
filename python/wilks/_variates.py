"""Random values as traced ones, so that a family's way to draw is a formula like its others."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._expr import Expr, Trace, Value


def seed_of(rng: Any) -> int:
    """The seed of the core's streams, from a seed or a ``numpy.random.Generator``, which moves on."""
    return int(np.random.default_rng(rng).random() * 2.0**53)


class Variates:
    """Each call is a new draw for every row. It becomes a column, after the `columns` of the table."""

    def __init__(self, trace: Trace, columns: int) -> None:
        self.trace = trace
        self.draws: list[tuple[str, list[int]]] = []
        self._columns = columns

    def _draw(self, name: str, *args: Value, positive: bool = False) -> Expr:
        self.draws.append((name, [self.trace.id(arg) for arg in args]))
        return self.trace.apply("column", index=self._columns + len(self.draws) - 1, flag=positive)

    def uniform(self) -> Value:
        """Strictly between 0 and 1."""
        return self._draw("uniform", positive=True)

    def normal(self) -> Value:
        return self.trace.apply("ndtri", self.uniform())

    def exponential(self) -> Value:
        return -np.log(self.uniform())

    def gamma(self, shape: Value) -> Value:
        return self._draw("gamma", shape + 1, positive=True) * np.exp(-self.exponential() / shape)

    def log_gamma(self, shape: Value) -> Value:
        """The log of a gamma variable, which underflows itself if the shape is small."""
        return np.log(self._draw("gamma", shape + 1, positive=True)) - self.exponential() / shape

    def beta(self, a: Value, b: Value) -> Value:
        return self.trace.apply("expit", self.log_gamma(a) - self.log_gamma(b))

    def von_mises(self, kappa: Value) -> Value:
        return 2 * np.arctan(self._draw("von_mises", kappa))

    def poisson(self, mean: Value) -> Value:
        return self._draw("poisson", mean)

    def binomial(self, trials: Value, p: Value) -> Value:
        return self._draw("binomial", trials, p)

    def zipf(self, a: Value) -> Value:
        return self._draw("zipf", a)

    def setting(self, index: Value) -> Value:
        """An entry of a table among the settings, or NaN beyond them."""
        return self._draw("setting", index)
