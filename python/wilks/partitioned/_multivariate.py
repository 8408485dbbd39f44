"""The multivariate normal on rows that stay on the workers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from .. import _core
from .._columns import Array, Column, is_pandas, label_of, read_column
from .._errors import DataError
from ..multivariate._problem import Problem
from ..multivariate._rows import Rows, Rule
from ._partitions import Piece
from ._sources import Place, Sources
from ._table import ColumnReader, Layout, RemoteTable, first_of, read_values


class PartitionedProblem(Problem):
    def _read_rows(self, y: Any, data: Any, weights: Any, nan_policy: str) -> Rows:
        if self.model.core is not _core.MULTIVARIATE_NORMAL:
            raise DataError(
                f"{type(self.model).__name__} cannot be fitted to a Dask collection: of the multivariate "
                "families, only MultivariateNormal has sums that the workers take; call .compute() on the "
                "data if they fit in memory"
            )
        if isinstance(y, Mapping):
            given = [(f"column {name!r}", column) for name, column in y.items()]
        elif isinstance(y, list | tuple) and all(isinstance(name, str) for name in y):
            given = [("y", name) for name in y]
        elif getattr(y, "ndim", 0) == 2:
            given = [("y", y)]
        else:
            raise DataError(
                "y must be a matrix with a row for each observation, a table, or a list of columns"
            )
        extra = [] if weights is None else [("weights", weights)]
        sources = Sources(given + extra, data)
        readers: list[tuple[str, ColumnReader]] = []
        for role, source in given + extra:
            place = sources.place(source)
            if source is y:
                labels = [f"column {name!r}" for name in (y.columns if is_pandas(y) else range(y.shape[1]))]
                readers += [(label, partial(_column_of, place, j, label)) for j, label in enumerate(labels)]
            else:
                readers.append((label := label_of(source, role), partial(read_values, place, label)))
        layout = Layout(
            [read for _, read in readers], len(readers) - 1 if extra else -1, nan_policy != "raise"
        )
        return PartitionedRows(
            RemoteTable(sources.partitions, layout), [label for label, _ in readers], nan_policy
        )


class PartitionedRows(Rows):
    """Each method that would read rows has the workers call it on theirs."""

    def __init__(self, table: RemoteTable, labels: list[str], nan_policy: str) -> None:
        self.table, self.nan_policy = table, nan_policy
        self._local = partial(_local_rows, table.layout, labels, nan_policy)
        self.columns = list(map(Column, labels, table))
        self.weights = self.columns.pop() if table.layout.weights >= 0 else None
        self.sample = _core.MultivariateSample(
            table, bool(self.weights), table.layout.omit, nan_policy == "marginalize", 1
        )
        # The workers also check the weights.
        self._weighted_rows = self._run(Rows.count, sum) if self.weights else table.partitions.rows

    @property
    def rounds(self) -> int:
        return self.table.partitions.rounds

    def _run(self, method: Callable[[Rows], Any], merge: Callable[[list[Any]], Any]) -> Any:
        return self.table.partitions.run(partial(_on_rows, self._local, method), merge)

    def used(self) -> Array:
        _core.partitioned.refuse_rows()

    def count(self) -> int:
        return int(self._weighted_rows)

    def breach(self, rules: Sequence[Rule], columns: list[Column] | None = None) -> DataError | None:
        try:
            self._run(partial(_raise_breach, rules), first_of)
        except DataError as error:
            return error
        return None

    def has_spread(self, columns: list[int]) -> bool:
        return bool(self._run(partial(Rows.has_spread, columns=columns), any))

    def is_empty(self) -> bool:
        return bool(self._run(Rows.is_empty, all))


def _column_of(place: Place, j: int, label: str, piece: Piece) -> Array:
    table = place(piece)
    return read_column(table.iloc[:, j] if is_pandas(table) else table[:, j], None, label).values


def _local_rows(layout: Layout, labels: list[str], nan_policy: str, piece: Piece) -> Rows:
    columns = [Column(label, read(piece)) for label, read in zip(labels, layout.columns, strict=True)]
    weights = columns.pop() if layout.weights >= 0 else None
    return Rows(columns, weights, nan_policy, 1)


def _on_rows(local: Callable[[Piece], Rows], method: Callable[[Rows], Any], piece: Piece) -> Any:
    return method(local(piece))


def _raise_breach(rules: Sequence[Rule], rows: Rows) -> None:
    if error := rows.breach(rules):
        raise error
