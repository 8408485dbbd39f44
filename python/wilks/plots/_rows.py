"""The rows behind a fit, and as many of them as a picture can show."""

from __future__ import annotations

from ast import literal_eval
from math import ceil, inf, pi
from typing import Any

import numpy as np

from .._cache import cached_property
from .._columns import Array
from .._model import Model
from .._row_source import FittedRows, RowSource
from ..composed import Truncated
from ..regression._residuals import quantile_residuals

MOST_POINTS = 20_000


def column_name(label: str) -> str:
    """From its label in messages."""
    is_named = label.startswith(("column '", 'column "'))
    return str(literal_eval(label.removeprefix("column "))) if is_named else label


def choose(count: int, weights: Array | None, most: int, rng: np.random.Generator) -> tuple[Array, str]:
    """At most so many rows of equal weight that stand for all, and a note if they are not simply all."""
    if weights is None:
        if count <= most:
            return np.arange(count), ""
        return np.sort(rng.choice(count, most, replace=False)), f"{most:,} of {count:,} rows, at random"
    through = np.cumsum(weights, dtype=float)
    if through[-1] <= most and not (weights % 1).any():
        return np.repeat(np.arange(count), weights.astype(int)), ""
    size = min(most, max(count, ceil(through[-1])))
    marks = (np.arange(size) + rng.random(size)) * (through[-1] / size)
    return np.minimum(np.searchsorted(through, marks), count - 1), f"{size:,} rows, drawn by weight"


def take(values: Any, rows: Any) -> Any:
    """Of what may be one value for all rows."""
    return values[rows] if np.ndim(values) else values


class Observed:
    """The rows that count in a univariate fit. Each lies in (lower, upper], or is exact if they are equal."""

    def __init__(self, source: RowSource, rng: Any) -> None:
        problem, rows = source.problem, FittedRows(source.problem)
        scheme, self.rng = problem.blueprint.structure.scheme, np.random.default_rng(rng)
        self.name = column_name(problem.columns[0].label) if scheme.form != "interval" else "y"
        self.is_censored = scheme.form != "exact"
        self.weights: Array | None = None
        kept: Any = slice(None)
        if problem.weights >= 0:
            weights = rows.traced(problem.blueprint.trace.apply("column", index=problem.weights))
            kept = kept if weights.all() else weights > 0
            self.weights = weights[kept]
        lower, upper = rows.interval()
        self.lower = np.asarray(lower, float)[kept]
        self.upper = upper[kept] if self.is_censored else self.lower
        self.after, self.through = (
            far if end is None else take(end, kept)
            for end, far in zip(rows.window(), (-inf, inf), strict=True)
        )
        self.dist = _on_rows(source.distribution, kept)
        self.varies = any(np.ndim(slot) for slot in self.dist.slots.values())
        self.has_one_window = not (np.ndim(self.after) or np.ndim(self.through))
        # Then the rows are a sample of one distribution.
        self.is_plain = self.has_one_window and not (self.is_censored or self.varies)
        if self.dist.law.periodic and self.is_plain and (self.after, self.through) == (-inf, inf):
            angles = self.lower[self.chosen[0]]  # the turn is centred on them
            self.after = float(np.arctan2(np.sin(angles).sum(), np.cos(angles).sum())) - pi
            self.through = self.after + 2 * pi
            self.lower = self.upper = self.after + (self.lower - self.after) % (2 * pi)

    def as_seen(self, dist: Model) -> Model:
        """Within the widest window of truncation."""
        window = float(np.min(self.after)), float(np.max(self.through))
        return dist if window == (-inf, inf) else Truncated(dist, *window)

    def dist_of(self, rows: Array) -> Model:
        return _on_rows(self.dist, rows)

    @cached_property
    def chosen(self) -> tuple[Array, str]:
        return choose(len(self.lower), self.weights, MOST_POINTS, self.rng)

    @cached_property
    def residuals(self) -> Array:
        """Of the chosen rows."""
        rows, _ = self.chosen
        ends = (take(end, rows) for end in (self.lower, self.upper, self.after, self.through))
        return quantile_residuals(self.dist_of(rows), *ends, rng=self.rng)

    @property
    def residual_name(self) -> str:
        is_random = self.is_censored or self.dist.law.discrete or self.dist.law.has_atom
        return "randomised " * is_random + "quantile residual"


def _on_rows(dist: Model, rows: Any) -> Model:
    return dist.at(dist.law, {name: take(slot, rows) for name, slot in dist.slots.items()})
