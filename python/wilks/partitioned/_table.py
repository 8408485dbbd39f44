"""A table whose rows are on the workers, in the form that the core takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, NoReturn, Self, TypeAlias

from .. import _core
from .._columns import Array, read_column
from .._expr import Trace, Value
from .._problem import Problem
from ..regression._matrix import Matrix
from ._partitions import Partitions, Piece
from ._sources import Place

ColumnReader: TypeAlias = Callable[[Piece], Array]
MatrixReader: TypeAlias = Callable[[Piece, "LocalRows"], Matrix]

_compiled = lru_cache(32)(_core.partitioned.compile_recipe)


def read_values(place: Place, label: str, piece: Piece) -> Array:
    return read_column(place(piece), None, label).values


class Layout(NamedTuple):
    """How a worker makes a table from its piece."""

    columns: Sequence[ColumnReader]
    weights: int = -1
    omit: bool = False
    designs: Sequence[MatrixReader] = ()


class LocalRows(Problem):
    """That table, with the methods of a problem that need no model."""

    def __init__(self, layout: Layout, piece: Piece) -> None:
        self.arrays = tuple(read(piece) for read in layout.columns)
        self.weights, self.omit = layout.weights, layout.omit


class RemoteColumn:
    """Has the length of a column. It gives a single value for a message, and never all of them."""

    is_remote = True

    def __init__(self, partitions: Partitions, read: ColumnReader) -> None:
        self.partitions, self.read = partitions, read

    def __len__(self) -> int:
        return self.partitions.rows

    def __getitem__(self, row: Any) -> Any:
        if not isinstance(row, int):
            _core.partitioned.refuse_rows()
        return self.partitions.run(partial(_value_in_row, self.read, row), first_of, row)

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        _core.partitioned.refuse_rows()

    def __iter__(self) -> NoReturn:
        _core.partitioned.refuse_rows()

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(Array.__origin__, name):  # type: ignore[attr-defined]
            raise AttributeError(name)
        _core.partitioned.refuse_rows()


class RemoteTable(tuple[Any, ...]):
    """Passes for a tuple of columns. The core finds `remote` on it, and asks that instead of reading rows."""

    partitions: Partitions
    layout: Layout
    remote: _core.partitioned.Remote

    def __new__(cls, partitions: Partitions, layout: Layout) -> Self:
        table = super().__new__(cls, (RemoteColumn(partitions, read) for read in layout.columns))
        table.partitions, table.layout = partitions, layout
        table.remote = _core.partitioned.Remote(_Carrier(partitions, layout))
        return table

    def summarise(
        self, trace: Trace, summaries: Sequence[Value], settings: Sequence[float] = ()
    ) -> list[float]:
        """The values of traced sums, extremes and quantiles of the columns."""
        ids = [trace.id(summary) for summary in summaries]
        return _core.partitioned.summarise(
            trace.graph, ids, self, settings, self.layout.weights, self.layout.omit
        )


class _Carrier:
    """Takes the core's questions to the workers."""

    def __init__(self, partitions: Partitions, layout: Layout) -> None:
        self._partitions, self._layout = partitions, layout
        self._kept = b"", b""

    def __call__(self, question: bytes, recipe: bytes, reads_designs: bool, recurs: bool) -> bytes:
        asked, answer = self._kept
        if asked != question:
            layout = self._layout if reads_designs else self._layout._replace(designs=())
            answer = self._partitions.run(
                partial(_answer, layout, question, recipe), partial(_merge, question)
            )
        if recurs:
            self._kept = question, answer
        return answer


def _answer(layout: Layout, question: bytes, recipe: bytes, piece: Piece) -> bytes:
    rows = LocalRows(layout, piece)
    designs = tuple(read(piece, rows).design() for read in layout.designs)
    program = _compiled(recipe) if recipe else None
    return _core.partitioned.answer(
        question, program, rows.arrays, rows.weights, rows.omit, designs, piece.first_row
    )


def _merge(question: bytes, answers: list[bytes]) -> bytes:
    """The core's functions cannot be pickled."""
    return _core.partitioned.merge(question, answers)


def _value_in_row(read: ColumnReader, row: int, piece: Piece) -> Any:
    return read(piece)[row - piece.first_row]


def first_of(results: list[Any]) -> Any:
    return next((result for result in results if result is not None), None)
