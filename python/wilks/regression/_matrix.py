"""A design matrix in the pieces that the core reads in place."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._columns import Array, as_numbers, column_names
from .._errors import DataError

# Entries that Python looks at at once, to keep memory flat.
_CHUNK = 1 << 20

# Matrices of the Hessian's size that a fit holds at once.
_HESSIANS = 8

_MOST_DENSIFIED, _MOST_DENSIFIED_CELLS = 500, 1 << 26


class Sparse(NamedTuple):
    """Compressed rows."""

    starts: Array
    indices: Array
    values: Array | None  # None if they are all ones

    def row_of(self, entries: Array) -> Array:
        return np.searchsorted(self.starts, entries, side="right") - 1


@dataclass(frozen=True)
class Matrix:
    """Dense panels side by side, and sparse columns. Places are positions among the names."""

    rows: int
    names: list[str]
    panels: list[Array]
    dense_places: list[int]
    sparse: Sparse | None
    sparse_places: list[int]
    # By place, the levels of a formula's factors that a column needs: rows that lack one make no such column.
    levels: list[list[Any]] = field(default_factory=list, kw_only=True)

    def design(self) -> _core.Design:
        sparse = None if self.sparse is None else _core.SparseRows(*self.sparse)
        return _core.Design(self.rows, self.panels, self.dense_places, sparse, self.sparse_places)

    def _pieces(self) -> Iterator[tuple[slice, list[int], Array]]:
        """Short stretches of the panels, with their rows and places."""
        column = 0
        for panel in self.panels:
            places = self.dense_places[column : column + panel.shape[1]]
            column += len(places)
            step = max(1, _CHUNK // len(places))
            for first in range(0, self.rows, step):
                yield slice(first, first + step), places, panel[first : first + step]

    def times(self, coefficients: Array) -> Array:
        result = np.zeros(self.rows)
        with np.errstate(invalid="ignore", over="ignore"):
            for rows, places, piece in self._pieces():
                result[rows] += piece @ coefficients[places]
            if self.sparse is not None:
                starts, indices, values = self.sparse
                terms = coefficients[self.sparse_places][indices] * (1 if values is None else values)
                result += np.bincount(np.repeat(np.arange(self.rows), np.diff(starts)), terms, self.rows)
        return result

    def take(self, rows: list[int]) -> Array:
        """A few rows, written out."""
        result = np.zeros((len(rows), len(self.names)))
        if self.panels:
            result[:, self.dense_places] = np.hstack([panel[rows] for panel in self.panels])
        if self.sparse is not None:
            starts, indices, values = self.sparse
            for out, row in zip(result, rows, strict=True):
                for entry in range(starts[row], starts[row + 1]):
                    out[self.sparse_places[indices[entry]]] += 1 if values is None else values[entry]
        return result

    def densified(self) -> Matrix | None:
        """The same with dense columns alone, if that is affordable."""
        count = len(self.sparse_places)
        if self.sparse is None or not can_densify(self.rows, count):
            return None
        starts, indices, values = self.sparse
        panel = np.zeros((self.rows, count))
        np.add.at(
            panel, (self.sparse.row_of(np.arange(starts[-1])), indices), 1 if values is None else values
        )
        return Matrix(
            self.rows, self.names, [*self.panels, panel], self.dense_places + self.sparse_places, None, []
        )

    def missing_rows(self) -> Array:
        missing = np.zeros(self.rows, bool)
        for rows, _, piece in self._pieces():
            if np.isnan(piece.min()):
                missing[rows] |= np.isnan(piece).any(axis=1)
        if self.sparse is not None and self.sparse.values is not None:
            missing[self.sparse.row_of(np.flatnonzero(np.isnan(self.sparse.values)))] = True
        return missing

    def first_not_finite(self, counts: Array) -> tuple[int, str, float] | None:
        """Its row, column and value, among the rows that count."""
        found = []
        for rows, places, piece in self._pieces():
            if (is_finite := np.isfinite(piece)).all():
                continue
            for row, column in np.argwhere(~is_finite & counts[rows, None])[:1]:
                found.append((rows.start + int(row), places[column], float(piece[row, column])))
        if self.sparse is not None and (values := self.sparse.values) is not None:
            entries = np.flatnonzero(~np.isfinite(values))
            for entry in entries[counts[self.sparse.row_of(entries)]][:1]:
                place = self.sparse_places[self.sparse.indices[entry]]
                found.append((int(self.sparse.row_of(entry)), place, float(values[entry])))
        if not found:
            return None
        row, place, value = min(found)
        return row, self.names[place], value


def as_floats(values: Any, label: str) -> Array:
    array = as_numbers(values, label)
    return array if array.dtype.kind == "f" else array.astype(float)


def stays_dense(rows: int, columns: int) -> bool:
    """Dense columns are whitened, which is worth some zeros."""
    return columns <= 16 or (columns <= 200 and rows * columns <= 1 << 20)


def can_densify(rows: int, columns: int) -> bool:
    return columns <= _MOST_DENSIFIED and rows * columns <= _MOST_DENSIFIED_CELLS


def check_memory(size: int, what: str, remedy: str) -> None:
    available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if size > available:
        raise MemoryError(
            f"{what}, and the fit would need about {size / 1e9:,.1f} GB; "
            f"this machine has {available / 1e9:,.1f} GB. {remedy}"
        )


def check_hessian(parameters: int) -> None:
    size = 8 * parameters**2
    what = f"the Hessian of {parameters:,} parameters takes {size / 1e9:,.1f} GB"
    check_memory(_HESSIANS * size, what, "Use fewer columns, or merge the rare levels of a factor.")


def is_table(source: Any) -> bool:
    return hasattr(source, "columns") or isinstance(source, Mapping)


def is_coded(source: Any) -> bool:
    """Polars' and Arrow's categories have an order, which an array would lose."""
    kind = str(getattr(source, "dtype", None) or getattr(source, "type", ""))
    return hasattr(source, "to_pandas") and kind.startswith(("Enum", "dictionary"))


def read_matrix(source: Any, label: str) -> Matrix:
    """An array, a scipy.sparse matrix or a table of numbers."""
    if hasattr(source, "tocsr"):
        return _read_sparse(source, label)
    if is_table(source):
        keys = list(column_names(source))
        names = [f"x{key}" if isinstance(key, int) else str(key) for key in keys]
        if len(set(names)) < len(names):
            raise DataError(f"{label} has two columns of one name")
        panels = [as_floats(source[key], f"column {key!r} of {label}").reshape(-1, 1) for key in keys]
        if len({len(panel) for panel in panels}) > 1:
            raise DataError(f"the columns of {label} differ in length")
    else:
        array = as_floats(source, label)
        if array.ndim not in (1, 2):
            raise DataError(f"{label} has shape {array.shape}; it needs a row for each observation")
        panels = [array if array.ndim == 2 else array[:, None]]
        names = _numbered(panels[0].shape[1])
    if not names:
        raise DataError(f"{label} has no columns")
    return Matrix(len(panels[0]), names, panels, list(range(len(names))), None, [])


def _numbered(count: int) -> list[str]:
    return [f"x{k}" for k in range(count)]


def _read_sparse(source: Any, label: str) -> Matrix:
    if source.ndim != 2 or source.shape[1] == 0:
        raise DataError(f"{label} has shape {source.shape}; it needs a row for each observation, and columns")
    rows, columns = source.shape
    if stays_dense(rows, columns):
        return read_matrix(source.toarray(), label)
    matrix = source.tocsr()
    is_dense = np.bincount(matrix.indices, minlength=columns) > rows / 4
    dense, sparse = np.flatnonzero(is_dense).tolist(), np.flatnonzero(~is_dense).tolist()
    panels = [as_floats(matrix[:, dense].toarray(), label)] if dense else []
    if not sparse:
        return Matrix(rows, _numbered(columns), panels, dense, None, [])
    rest = matrix[:, sparse] if dense else matrix
    compressed = Sparse(
        np.ascontiguousarray(rest.indptr, np.int64),
        np.ascontiguousarray(rest.indices[: rest.nnz], np.int32),
        np.ascontiguousarray(as_floats(rest.data[: rest.nnz], label), float),
    )
    return Matrix(rows, _numbered(columns), panels, dense, compressed, sparse)
