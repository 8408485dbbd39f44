"""Dask collections cut at the same rows, and rounds of work on the pieces."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from math import isnan
from typing import Any, NamedTuple, TypeAlias, TypeVar
from uuid import uuid4

from dask.base import get_scheduler
from dask.task_spec import Task, TaskRef

from .._columns import check_indexes, is_lazy, is_pandas
from .._errors import DataError

T = TypeVar("T")
Graph: TypeAlias = dict[Hashable, Any]

# Results are merged in a tree of a fixed shape, so that the bits do not depend on the scheduler.
_FAN_IN = 16

_ROW = re.compile(r"(?<= in row )\d+(?=[:,]|$)")


class Piece(NamedTuple):
    """The same rows of every source, on a worker."""

    first_row: int
    rows: int
    sources: list[Any]


def renumbered(error: DataError, row_of: Callable[[int], int]) -> DataError:
    """An error about some of the rows, with the number that its row has among all."""
    return DataError(_ROW.sub(lambda found: str(row_of(int(found[0]))), str(error), count=1))


class Partitions:
    """Sources with a row for each observation, by their labels. Some may be in memory."""

    def __init__(self, sources: Sequence[tuple[str, Any]]) -> None:
        self.rounds = 0
        self._labels = [label for label, _ in sources]
        self._graph: Graph = {}
        self._lazy = next(source for _, source in sources if is_lazy(source))
        blocks = [self._blocks_of(label, source) for label, source in sources]
        lengths = self._measured(blocks)
        self.rows = sum(lengths[0])
        for label, own in zip(self._labels, lengths, strict=True):
            if sum(own) != self.rows:
                raise DataError(f"{label} has {sum(own)} rows, but {self._labels[0]} has {self.rows}")
        if self.rows == 0:
            raise DataError(f"{self._labels[0]} is empty: there is nothing to fit")

        starts = [[0, *accumulate(own)] for own in lengths]
        self._cuts = sorted(set().union(*starts))
        self._pieces = []
        name = f"wilks-piece-{uuid4().hex}"
        for number, (first, last) in enumerate(pairwise(self._cuts)):
            keys, spans = [], []
            for k, ((_, source), own) in enumerate(zip(sources, starts, strict=True)):
                if is_lazy(source):
                    block = bisect_right(own, first) - 1
                    keys.append(blocks[k][block][0])
                    spans.append((first - own[block], lengths[k][block]))
                else:
                    keys.append(key := (f"{name}-given", k, number))
                    self._graph[key] = _task(key, partial(_identity, rows_of(source, first, last)))
                    spans.append((0, last - first))
            self._pieces.append((partial(_cut, self._labels, first, last - first, spans), keys))

    def _blocks_of(self, label: str, source: Any) -> list[tuple[Hashable, float]]:
        """Their keys and lengths, which are NaN if they are not known."""
        if not is_lazy(source):
            return [(None, _length(source))]
        is_array = hasattr(type(source), "numblocks")
        if not (is_array or hasattr(type(source), "dtypes")) or source.ndim == 0:
            raise DataError(
                f"{label} must be a Dask array, series or data frame with a value for each row; "
                "call .compute() on anything else"
            )
        if is_array:
            if source.ndim > 2:
                raise DataError(
                    f"{label} has shape {source.shape}, but one value for each row is needed; "
                    "pick a column, pool them all with .ravel(), or fit each with fit_many"
                )
            source = source.rechunk({1: -1}) if source.numblocks[1:] not in ((), (1,)) else source
        # Once and for all, since a data frame may be partitioned otherwise each time that it is optimised.
        blocks = list(source.to_delayed().ravel() if is_array else source.to_delayed())
        self._graph.update(blocks[0].__dask_graph__())
        lengths = source.chunks[0] if is_array else [float("nan")] * len(blocks)
        return [(block.key, length) for block, length in zip(blocks, lengths, strict=True)]

    def _measured(self, blocks: list[list[tuple[Hashable, float]]]) -> list[list[int]]:
        unknown = [key for own in blocks for key, length in own if isnan(length)]
        name = f"wilks-length-{uuid4().hex}"
        tasks: Graph = {(name, k): _task((name, k), _length, key) for k, key in enumerate(unknown)}
        found = dict(zip(unknown, self._compute(tasks, list(tasks)) if tasks else [], strict=True))
        return [[int(found.get(key, length)) for key, length in own] for own in blocks]

    def _compute(self, tasks: Mapping[Hashable, Any], keys: list[Hashable]) -> Any:
        self.rounds += 1
        get: Any = get_scheduler(collections=[self._lazy])  # type: ignore[no-untyped-call]
        return get({**self._graph, **tasks}, keys)

    def run(self, job: Callable[[Piece], T], merge: Callable[[list[T]], T], row: int | None = None) -> T:
        """One round: the job on every piece, or on that with `row`, and the results merged in order."""
        token = uuid4().hex
        pieces = self._pieces if row is None else [self._pieces[bisect_right(self._cuts, row) - 1]]
        # A task of its own, so that it is sent once.
        shared = f"wilks-job-{token}"
        tasks: Graph = {shared: _task(shared, partial(_identity, (job, merge)))}
        keys: list[Hashable] = [(f"wilks-sums-{token}", k) for k in range(len(pieces))]
        for key, (cut, blocks) in zip(keys, pieces, strict=True):
            tasks[key] = _task(key, partial(_run, cut), shared, *blocks)
        while True:
            groups = [keys[first : first + _FAN_IN] for first in range(0, len(keys), _FAN_IN)]
            keys = [(f"wilks-merge-{token}", len(tasks) + k) for k in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                tasks[key] = _task(key, _merge, shared, *group)
            if len(keys) == 1:
                break
        (result,) = self._compute(tasks, keys)
        if isinstance(result, DataError):
            raise result
        return result  # type: ignore[no-any-return]


def _task(key: Any, function: Callable[..., Any], *inputs: Any) -> Task:
    return Task(key, function, *map(TaskRef, inputs))


def _length(block: Any) -> int:
    return int(block.shape[0]) if hasattr(block, "shape") else len(block)


def _identity(value: T) -> T:
    return value


def rows_of(source: Any, first: int, last: int) -> Any:
    if hasattr(source, "tocsr"):
        return source.tocsr()[first:last]
    return source.iloc[first:last] if is_pandas(source) else source[first:last]


def _cut(
    labels: list[str], first_row: int, rows: int, spans: list[tuple[int, int]], *blocks: Any
) -> Piece | DataError:
    sources = []
    for label, (first, length), block in zip(labels, spans, blocks, strict=True):
        if (found := _length(block)) != length:
            return DataError(
                f"a partition of {label} has {found} rows, where {length} were expected; a fit reads it "
                "several times, so it must be the same each time: call .persist() on it"
            )
        sources.append(block if rows == length else rows_of(block, first, first + rows))
    try:
        check_indexes(list(zip(labels, sources, strict=True)))
    except DataError as error:
        return error
    return Piece(first_row, rows, sources)


def _run(
    cut: Callable[..., Piece | DataError], shared: tuple[Callable[[Piece], T], Any], *blocks: Any
) -> T | DataError:
    """Bad data are a result, so that the first bad row is the one that is reported."""
    piece = cut(*blocks)
    if isinstance(piece, DataError):
        return piece
    try:
        return shared[0](piece)
    except DataError as error:
        return renumbered(error, lambda row: piece.first_row + row)


def _merge(shared: tuple[Any, Callable[[list[T]], T]], *results: Any) -> T | DataError:
    errors = [result for result in results if isinstance(result, DataError)]
    return errors[0] if errors else shared[1](list(results))
