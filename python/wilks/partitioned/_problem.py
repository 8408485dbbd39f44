"""A model together with data that stay on the workers."""

from __future__ import annotations

from functools import partial
from math import inf
from typing import Any

import numpy as np

from .. import _core
from .._cache import cached_property
from .._censored import is_scipy_censored
from .._columns import Array, Column, is_lazy, label_of, read_column
from .._errors import DataError
from .._expr import Value
from .._family import Family
from .._model import Model, differs_by_row
from .._problem import Problem, as_model, kinds_of_intervals
from .._row_source import RowSource
from ..many._given import Given
from ..regression import Linear
from ._covariates import PartitionedCovariates
from ._partitions import Piece
from ._sources import Sources
from ._table import ColumnReader, Layout, LocalRows, RemoteColumn, RemoteTable, read_values


class PartitionedProblem(Problem):
    """Each method that would read rows makes a round on the workers instead."""

    arrays: RemoteTable

    def __init__(
        self, model: Model | type[Family], y: Any, data: Any, weights: Any, truncation: Any, nan_policy: str
    ) -> None:
        if is_scipy_censored(y):
            raise DataError("CensoredData cannot go with Dask collections; use wk.Censored")
        self._found = Sources(Given(as_model(model), y, data, weights, truncation).by_row(), data)
        self.partitions = self._found.partitions
        super().__init__(model, y, data, weights, truncation, nan_policy)
        self.arrays = self._table()

    def _readers(self) -> list[ColumnReader]:
        """A column that is in memory here is one number, for every row."""
        columns: list[Any] = [column.values for column in self.columns]
        return [one.read if isinstance(one, RemoteColumn) else partial(_repeated, one[0]) for one in columns]

    def _table(self) -> RemoteTable:
        designs = [one.read for one in self.covariates.values() if isinstance(one, PartitionedCovariates)]
        return RemoteTable(self.partitions, Layout(self._readers(), self.weights, self.omit, designs))

    def _read(self, source: Any, data: Any, role: str) -> Column:
        label = label_of(source, role)
        if is_lazy(source) and source.ndim == 2:  # its error then has the shape of the whole
            read_column(np.broadcast_to(0.0, (self.partitions.rows, source.shape[1])), None, label)
        values: Any = RemoteColumn(self.partitions, partial(read_values, self._found.place(source), label))
        return Column(label, values)

    def _kinds_of_intervals(self) -> frozenset[str]:
        labels = [column.label for column in self.columns]
        return self.partitions.run(partial(_kinds, labels, self._readers()), _union)

    def _covariates_of(self, name: str, slot: Linear, data: Any) -> PartitionedCovariates:
        return PartitionedCovariates(name, slot, data, self._found)

    def _build_matrices(self) -> None:
        self.arrays = self._table()
        for covariates in self.covariates.values():
            if isinstance(covariates, PartitionedCovariates) and not covariates.learn(self.arrays.layout):
                raise self.broken_rule() or self._no_rows()
        super()._build_matrices()

    def complete_rows(self) -> None:
        """The workers find their own."""

    def omitted_rows(self, observations: float) -> int:
        if self.omit and self.weights >= 0:
            return self.partitions.run(partial(_omitted_rows, self.arrays.layout), _total)
        return super().omitted_rows(observations)

    def counting_rows(self) -> Array:
        """Only their sum is known here."""
        return np.array(self.partitions.run(partial(_counting_rows, self.arrays.layout), _total))

    def first_row(self, conditions: list[Value]) -> tuple[int, int] | None:
        trace, layout = self.blueprint.trace, self.arrays.layout
        row = trace.apply("column", index=len(layout.columns))
        with trace.summaries():
            firsts = [trace.lift(np.where(trace.lift(met), row, inf)).min() for met in conditions]
        numbered = RemoteTable(self.partitions, layout._replace(columns=[*layout.columns, _row_numbers]))
        rows = numbered.summarise(trace, firsts, self.settings)
        return min(((int(first), k) for k, first in enumerate(rows) if first < inf), default=None)


class PartitionedSource(RowSource):
    problem: PartitionedProblem
    rows_in_memory = inf

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.rounds = self.problem.partitions.rounds

    @cached_property
    def distribution(self) -> Model:
        if differs_by_row(self.problem.model):
            raise ValueError(
                "the fitted distribution differs from row to row, and the rows stay on Dask's workers; "
                "call predict on rows in memory, or on each partition with map_partitions"
            )
        return super().distribution

    def residuals(self, rng: Any) -> Array:
        _core.partitioned.refuse_rows()

    def _exactly_fitted(self) -> None:
        """It only words a verdict, which is not worth the rows."""


def _repeated(value: float, piece: Piece) -> Array:
    return np.broadcast_to(value, piece.rows)


def _row_numbers(piece: Piece) -> Array:
    return np.arange(piece.first_row, piece.first_row + piece.rows)


def _kinds(labels: list[str], readers: list[ColumnReader], piece: Piece) -> frozenset[str]:
    return kinds_of_intervals(
        *(Column(label, read(piece)) for label, read in zip(labels, readers, strict=True))
    )


def _union(sets: list[frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*sets)


def _total(counts: list[int]) -> int:
    """`sum`, with a type that mypy can infer."""
    return sum(counts)


def _omitted_rows(layout: Layout, piece: Piece) -> int:
    return LocalRows(layout, piece).omitted_rows(0)


def _counting_rows(layout: Layout, piece: Piece) -> int:
    return int(LocalRows(layout, piece).counting_rows().sum())
