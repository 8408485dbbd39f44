"""Where on a worker each of a fit's columns is found."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from .._columns import is_dask_frame, is_lazy
from .._errors import DataError
from ..many._given import column_in
from ._partitions import Partitions, Piece


class Place(NamedTuple):
    """One of a piece's sources, or a column of it."""

    source: int
    name: Any = None

    def __call__(self, piece: Piece) -> Any:
        found = piece.sources[self.source]
        return found if self.name is None else found[self.name]


class Sources:
    """What a fit was given by row: arrays, tables, and names of columns in `data`, each with its role."""

    def __init__(self, given: Iterable[tuple[str, Any]], data: Any) -> None:
        self._places: dict[str | int, Place] = {}
        sources: list[tuple[str, Any]] = []
        given = list(given)
        named = {source: column_in(data, role, source) for role, source in given if isinstance(source, str)}
        # A data frame is read once for all of its columns.
        if named and is_dask_frame(data):
            self._places = {name: Place(0, name) for name in named}
            sources.append(("data", data[list(named)]))
        for role, source in given:
            if (key := _key(source)) in self._places:
                continue
            if isinstance(source, str):
                role, source = f"column {source!r}", named[source]
            if not hasattr(source, "__len__") and not is_lazy(source):
                raise DataError(f"{role} needs one value for each row, not {type(source).__name__}")
            self._places[key] = Place(len(sources))
            sources.append((role, source.data if hasattr(type(source), "dims") else source))
        self.partitions = Partitions(sources)

    def place(self, source: Any) -> Place:
        return self._places[_key(source)]


def _key(source: Any) -> str | int:
    return source if isinstance(source, str) else id(source)
