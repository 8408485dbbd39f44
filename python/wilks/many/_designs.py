"""The design of all groups' rows, for the core and for one group."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._columns import Array
from .._errors import DataError
from ..regression._covariates import Covariates
from ..regression._matrix import Matrix, Sparse
from ._groups import Field, Groups


class SparseColumns(NamedTuple):
    firsts: Field
    lasts: Field
    indices: Array
    values: Array | None
    places: list[int]


class Design(NamedTuple):
    """The fields of many::Covariates."""

    dense: list[Field]
    dense_places: list[int]
    sparse: SparseColumns | None
    factors: list[tuple[Field, int]]
    indicators: list[list[tuple[int, int, bool]]]
    basis: int
    precision: float
    slope_start: float


def design_of(covariates: Covariates, groups: Groups, drops_levels: bool) -> Design:
    matrix, sparse = covariates.matrix, None
    if matrix.sparse is not None:
        starts, indices, values = matrix.sparse
        ends = groups.field(starts[:-1]), groups.field(starts[1:])
        sparse = SparseColumns(*ends, indices, values, matrix.sparse_places)
    levels = matrix.levels if matrix.levels and drops_levels else [[] for _ in matrix.names]
    factors = {id(level.codes): level for of_column in levels for level in of_column}
    numbers = {key: number for number, key in enumerate(factors)}
    return Design(
        [groups.field(column) for panel in matrix.panels for column in panel.T],
        matrix.dense_places,
        sparse,
        [(groups.field(level.codes), level.size) for level in factors.values()],
        [[(numbers[id(one.codes)], one.code, one.is_contrast) for one in of_column] for of_column in levels],
        *covariates.basis(),
        covariates.slope_start(),
    )


class GroupCovariates(Covariates):
    """Some rows and columns of all groups' covariates."""

    def __init__(self, whole: Covariates, rows: Any, kept: list[int]) -> None:
        vars(self).update(vars(whole))
        self.sources = []
        self.matrix = _part(whole.matrix, rows, kept)
        self.names = [whole.names[place] for place in kept]
        self._kept, self._all_names = kept, whole.names
        self._present = {}  # by a column's place and the factor's within it, the codes in these rows
        if len(kept) < len(whole.names):
            found: dict[int, Array] = {}
            for place, of_column in enumerate(whole.matrix.levels):
                for k, level in enumerate(of_column):
                    if id(level.codes) not in found:
                        found[id(level.codes)] = self._present[place, k] = np.unique(level.codes[rows])

    def matrix_for(self, data: Any, sources: list[tuple[str, Any]]) -> Matrix:
        whole = object.__new__(Covariates)
        vars(whole).update(vars(self), names=self._all_names)
        matrix = whole.matrix_for(data, sources)
        for (place, k), present in self._present.items():
            if (unknown := ~np.isin(matrix.levels[place][k].codes, present)).any():
                raise DataError(f"row {unknown.argmax()} has a level that this group's rows lack")
        return _part(matrix, slice(None), self._kept)


def _part(matrix: Matrix, rows: Any, kept: Sequence[int]) -> Matrix:
    new_places = {place: k for k, place in enumerate(kept)}
    columns = (column for panel in matrix.panels for column in panel.T)
    dense = {
        new_places[place]: column[rows][:, None]
        for place, column in zip(matrix.dense_places, columns, strict=True)
        if place in new_places
    }
    sparse = None
    chosen = [k for k, place in enumerate(matrix.sparse_places) if place in new_places]
    if matrix.sparse is not None and chosen:
        from scipy.sparse import csr_array

        starts, indices, values = matrix.sparse
        entries = np.broadcast_to(1.0, len(indices)) if values is None else values
        part = csr_array((entries, indices, starts), (matrix.rows, len(matrix.sparse_places)))[rows][
            :, chosen
        ]
        values = None if values is None else part.data
        sparse = Sparse(part.indptr.astype(np.int64), part.indices.astype(np.int32), values)
    count = len(np.broadcast_to(0, matrix.rows)[rows])
    names = [matrix.names[place] for place in kept]
    sparse_places = [new_places[matrix.sparse_places[k]] for k in chosen]
    return Matrix(count, names, list(dense.values()), list(dense), sparse, sparse_places)
