"""The design of all groups' rows, for the core and for one group."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._columns import Array, Column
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


def _factors(matrix: Matrix) -> tuple[list[Any], list[list[int]]]:
    """A level of each factor, and for each column, the factors of its levels."""
    factors = {id(level.codes): level for of_column in matrix.levels for level in of_column}
    numbers = {key: number for number, key in enumerate(factors)}
    return list(factors.values()), [[numbers[id(one.codes)] for one in own] for own in matrix.levels]


def design_of(covariates: Covariates, groups: Groups) -> Design:
    matrix, sparse = covariates.matrix, None
    if matrix.sparse is not None:
        starts, indices, values = matrix.sparse
        ends = groups.field(starts[:-1]), groups.field(starts[1:])
        sparse = SparseColumns(*ends, indices, values, matrix.sparse_places)
    factors, numbers = _factors(matrix)
    indicators = [
        [(number, level.code, level.is_contrast) for number, level in zip(*of_column, strict=True)]
        for of_column in zip(numbers, matrix.levels, strict=True)
    ]
    return Design(
        [groups.field(column) for panel in matrix.panels for column in panel.T],
        matrix.dense_places,
        sparse,
        [(groups.field(level.codes), level.size) for level in factors],
        indicators or [[] for _ in matrix.names],
        *covariates.basis(),
        covariates.slope_start(),
    )


def of_rows(
    whole: Covariates, variables: Mapping[str, Any], rows: Any, response: Column, complete: Array | None
) -> Covariates:
    """The covariates of some rows: with the levels that those have, and the transforms of all."""
    one = copy(whole)
    one.sources = []
    if whole.formula is None:
        one.matrix = _rows_of(whole.matrix, rows)
        return one
    one.formula = formula = copy(whole.formula)
    formula.context = {
        name: np.asarray(value)[rows] if getattr(value, "shape", ())[:1] == (whole.matrix.rows,) else value
        for name, value in formula.context.items()
    }
    own = {name: series.iloc[rows].reset_index(drop=True) for name, series in variables.items()}
    learnt: Any = whole._learnt
    learnt = learnt.update(encoder_state={}, structure=None)
    if complete is not None:
        kept = {name: series[complete] for name, series in own.items()}
        _, learnt = formula.evaluate(kept, int(complete.sum()), learnt)
        own = formula.with_stand_ins(own, complete)
    one._variables, one._learnt = own, learnt
    one.build(response, None)
    return one


def _rows_of(matrix: Matrix, rows: Any) -> Matrix:
    sparse = None
    if matrix.sparse is not None:
        from scipy.sparse import csr_array

        starts, indices, values = matrix.sparse
        assert values is not None  # only a formula leaves them out
        part = csr_array((values, indices, starts), (matrix.rows, len(matrix.sparse_places)))[rows]
        sparse = Sparse(part.indptr.astype(np.int64), part.indices.astype(np.int32), part.data)
    count = len(np.broadcast_to(0, matrix.rows)[rows])
    return replace(matrix, rows=count, panels=[panel[rows] for panel in matrix.panels], sparse=sparse)


class Narrowed(Covariates):
    """For new rows alone, the covariates of the groups that have these columns, and these levels of each
    factor. A row with another level is NaN.
    """

    def __init__(self, whole: Covariates, kept: list[int], levels: list[list[int]]) -> None:
        self._whole, self._kept, self._levels = whole, kept, levels
        self.label, self.names = whole.label, [whole.names[place] for place in kept]

    def matrix_for(self, data: Any, sources: list[tuple[str, Any]]) -> Matrix:
        matrix = self._whole.matrix_for(data, sources)
        panel = matrix.take(list(range(matrix.rows)))[:, self._kept]
        codes = {
            number: level.codes
            for of_column in zip(_factors(self._whole.matrix)[1], matrix.levels, strict=True)
            for number, level in zip(*of_column, strict=True)
        }
        for number, own in codes.items():
            panel[~np.isin(own, self._levels[number])] = np.nan
        return Matrix(matrix.rows, self.names, [panel], list(range(len(self._kept))), None, [])
