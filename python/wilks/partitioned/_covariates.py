"""The design of a linear predictor, which each worker makes for its own rows."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._columns import Array, Column, nan_where
from ..regression import Linear
from ..regression._covariates import Covariates
from ..regression._matrix import Matrix, can_densify, read_matrix
from ._partitions import Partitions, Piece, rows_of
from ._sources import Place, Sources
from ._table import Layout, LocalRows, RemoteColumn, RemoteTable, first_of

if TYPE_CHECKING:
    from ._formula import FormulaReader


@dataclass
class GivenReader:
    """Reads a design that was given as a matrix, or as a mapping of columns."""

    places: Place | dict[Any, Place]
    label: str
    dense: bool = True

    def source(self, piece: Piece) -> Any:
        if isinstance(self.places, dict):
            return {key: place(piece) for key, place in self.places.items()}
        # The parts of a sparse matrix would differ in which columns they keep sparse.
        return source.toarray() if hasattr(source := self.places(piece), "tocsr") else source

    def __call__(self, piece: Piece, rows: LocalRows | None = None) -> Matrix:
        return read_matrix(self.source(piece), self.label)

    def marks(self, piece: Piece) -> dict[str, Array]:
        missing = self(piece).missing_rows()
        return {self.label: nan_where(missing)} if missing.any() else {}

    def mark(self, label: str, piece: Piece) -> Array:
        return self.marks(piece).get(label, np.broadcast_to(0.0, piece.rows))

    def first_row(self, piece: Piece) -> Any:
        source = self.source(piece)
        return (
            {key: rows_of(one, 0, 1) for key, one in source.items()}
            if isinstance(source, dict)
            else rows_of(source, 0, 1)
        )


@dataclass(frozen=True)
class RemoteMatrix(Matrix):
    """Has the columns of the whole design, on a few of its rows."""

    partitions: Partitions
    layout: Layout
    read: GivenReader | FormulaReader

    def times(self, coefficients: Array) -> Array:
        _core.partitioned.refuse_rows()

    def densified(self) -> Matrix | None:
        dense = super().densified()
        if dense is None or not can_densify(self.partitions.rows, len(self.sparse_places)):
            return None
        self.read.dense = True
        return replace(self, **_fields_of(dense))

    def first_not_finite(self, counts: Array) -> tuple[int, str, float] | None:
        job = partial(_first_not_finite, self.layout, self.read)
        return self.partitions.run(job, first_of)  # type: ignore[no-any-return]


class PartitionedCovariates(Covariates):
    """Once it has learnt from the workers, it is the covariates of a few rows that show every level."""

    matrix: RemoteMatrix
    read: GivenReader | FormulaReader

    def __init__(self, slot: str, linear: Linear, data: Any, sources: Sources) -> None:
        self.slot, self.sources, self._linear, self._partitions = slot, [], linear, sources.partitions
        if linear.formula is not None:
            from ._formula import FormulaReader  # needs formulaic

            places = {name: sources.place(name) for name in linear.formula.variables_in(data)}
            self.read = FormulaReader(linear.formula, places, sources.partitions.rows)
        elif isinstance(linear.matrix, Mapping):
            columns = {key: sources.place(column) for key, column in linear.matrix.items()}
            self.read = GivenReader(columns, f"the design of {slot}")
        else:
            self.read = GivenReader(sources.place(linear.matrix), f"the design of {slot}")

    def marks(self, omit: bool) -> list[Column]:
        if not omit and isinstance(self.read, GivenReader):
            return []
        labels = self._partitions.run(partial(_marked, self.read), _in_order)
        columns: list[Any] = [RemoteColumn(self._partitions, partial(self.read.mark, one)) for one in labels]
        return list(map(Column, labels, columns))

    def learn(self, layout: Layout) -> bool:
        """Returns whether any row is complete."""
        self._layout = layout._replace(designs=[self.read])
        if isinstance(self.read, GivenReader):
            linear = copy(self._linear)
            linear.matrix = self._partitions.run(self.read.first_row, first_of, row=0)
            super().__init__(self.slot, linear, None)
            matrix: Matrix = self.matrix
        elif witnesses := self.read.learn(self._partitions, layout._replace(designs=())):
            super().__init__(self.slot, self._linear, witnesses.variables)
            self._learnt, matrix = (
                self.read.learnt,
                self.read.matrix_of(witnesses.variables, len(witnesses.rows)),
            )
        else:
            return False
        super().build(Column("", np.empty(matrix.rows)), None)
        if self._probe:
            self._probe.check("cutting the data into partitions")
        self.matrix = RemoteMatrix(
            **_fields_of(matrix), partitions=self._partitions, layout=self._layout, read=self.read
        )
        return True

    def build(self, response: Column, complete: Array | None) -> None:
        """`learn` has."""

    def choose_coordinates(self, table: tuple[tuple[Array, ...], int, bool, int], natural: bool) -> bool:
        return super().choose_coordinates((RemoteTable(self._partitions, self._layout), *table[1:]), natural)


def _fields_of(matrix: Matrix) -> dict[str, Any]:
    return {field.name: getattr(matrix, field.name) for field in fields(Matrix)}


def _marked(read: GivenReader | FormulaReader, piece: Piece) -> list[str]:
    return list(read.marks(piece))


def _in_order(labels: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(label for own in labels for label in own))


def _first_not_finite(layout: Layout, read: GivenReader | FormulaReader, piece: Piece) -> Any:
    rows = LocalRows(layout, piece)
    found = read(piece, rows).first_not_finite(rows.counting_rows())
    return found and (piece.first_row + found[0], *found[1:])
