"""Which rows belong to which group: by keys, or along an axis.

Both kinds hold a column as an array whose first dimension is the rows. Groups count in row-major order.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np

from .._columns import Array, Indexed, as_numbers, check_indexes, column_names, is_pandas
from .._core import many
from .._errors import DataError
from .._labels import joint_ordinals
from ..regression._matrix import is_table
from ._keys import encode_keys, key_columns, matches

# The values and their mask, as the core takes them.
Field: TypeAlias = tuple[Array, Array | None]


class Ragged:
    """Groups of the rows of a table that have the same keys."""

    shared_rows = 0  # of a design that all groups share

    def __init__(self, labels: dict[Any, Array], starts: Array, order: Array | None) -> None:
        """Group g has the rows ``order[starts[g] : starts[g + 1]]``. Without an order they count up."""
        self.labels, self.starts, self.order = labels, starts, order
        self.rows = int(starts[-1])
        self.shape: tuple[int, ...] = (len(starts) - 1,)
        self._key_sources: list[tuple[str, Any]] = []

    @classmethod
    def by(cls, by: Any, data: Any, threads: int) -> Ragged:
        columns, sources = key_columns(by, data)
        coded = [encode_keys(column, name, threads) for name, column in columns.items()]
        if len(lengths := {len(key.values) for key in coded}) != 1:
            raise DataError(f"by needs columns of one length, not of {sorted(lengths)}")
        if lengths == {0}:
            raise DataError("by is empty: there is nothing to fit")
        groups = cls({}, *many.group_rows(joint_ordinals(coded, threads), threads))
        firsts = groups.first_rows()
        groups.labels = {name: key.keys_at(firsts) for name, key in zip(columns, coded, strict=True)}
        groups._key_sources = sources
        return groups

    def first_rows(self) -> Array:
        return self.starts[:-1] if self.order is None else self.order[self.starts[:-1]]

    def without_rows(self) -> Ragged:
        return Ragged(self.labels, np.zeros_like(self.starts), None)

    def check_rows(self, label: str, rows: int) -> None:
        if rows != self.rows:
            raise DataError(
                f"by has {self.rows} keys, but {label} has {rows} rows; "
                "pass a key for each row, or the names of columns in data"
            )

    def check_indexes(self, sources: Sequence[tuple[str, Any]]) -> None:
        """Once, after which it lets go of the keys."""
        keys, self._key_sources = self._key_sources, []
        check_indexes([*sources, *keys])

    def layout(self) -> many.Layout:
        return many.Layout.ragged(self.starts, self.order)

    def field(self, column: Array) -> Field:
        return column, None

    def fold(self, column: Array) -> Array:
        return column

    def rows_of(self, group: int, rows: int) -> Any:
        """The group's index into a matrix of so many rows."""
        stretch = slice(*self.starts[group : group + 2])
        return stretch if self.order is None else self.order[stretch]

    def take(self, column: Array, group: int) -> Array:
        return np.asarray(column[self.rows_of(group, self.rows)])

    def labelled(self, values: Array, name: str | None) -> Any:
        return values

    with_labels = labelled

    def describe(self, group: int) -> str:
        return ", ".join(f"{name}={keys[group]!s:.60}" for name, keys in self.labels.items())

    def positions_in(self, other: Groups) -> Array:
        """For each group, the number of the other's with the same key, or -1."""
        if not isinstance(other, Ragged) or len(other.labels) != len(self.labels):
            raise ValueError("start has other groups: it must come from a call with as many keys in by")
        names = self.labels if self.labels.keys() == other.labels.keys() else other.labels
        return matches(list(self.labels.values()), [other.labels[name] for name in names])


class Grid:
    """A group for each line along an axis of an array."""

    def __init__(
        self,
        full_shape: tuple[int, ...],
        axis: int,
        names: Sequence[Any],
        indexes: Mapping[Any, Any],
        coords: Any = None,
    ) -> None:
        """The `names` are those of all dimensions, some of which have `indexes`. An xarray has `coords`."""
        self.full_shape, self.axis, self.names, self.indexes = full_shape, axis, tuple(names), dict(indexes)
        self.coords, self.dims = coords, None if coords is None else self.names
        self.rows = self.shared_rows = full_shape[axis]
        self.shape = self._without_axis(full_shape)
        self.labels = {
            name: indexes[name] if name in indexes else np.arange(length)
            for name, length in zip(self._without_axis(self.names), self.shape, strict=True)
        }

    @classmethod
    def along(cls, axis: Any, response: Any) -> Grid:
        shape, dims = np.shape(response), response.dims if is_xarray(response) else None
        if not shape:
            raise DataError(f"y is the single value {response}; pass an array with the rows along an axis")
        axis = _axis_number(-1 if axis is None else axis, len(shape), dims)
        if dims:
            coords = response.coords.to_dataset().drop_dims(dims[axis], errors="ignore").coords
            indexes = {dim: response.indexes[dim] for dim in dims if dim in response.indexes}
            return cls(shape, axis, dims, indexes, coords)
        indexes = {}
        if is_pandas(response) and len(shape) == 2:
            index = response.axes[1 - axis]
            indexes = {index.name or "key": index}
        elif is_table(response) and axis == 0:
            indexes = {"key": np.array(column_names(response), object)}
        names = list(indexes) or [f"dim_{k}" for k in range(len(shape) - 1)]
        return cls(shape, axis, [*names[:axis], None, *names[axis:]], indexes)

    def _without_axis(self, items: tuple[Any, ...]) -> tuple[Any, ...]:
        return items[: self.axis] + items[self.axis + 1 :]

    def without_rows(self) -> Grid:
        return self

    def check_indexes(self, sources: Sequence[tuple[str, Any]]) -> None:
        """pandas objects must agree along each dimension. The rows of a design lie along the axis."""
        along, across = [], []
        for label, source in sources:
            if is_pandas(source) and source.ndim == 2 and not label.startswith("the design of"):
                empty = source.iloc[:, :0], source.iloc[:0].T  # which have each index, and copy nothing
                along.append((label, empty[self.axis % 2]))
                across.append((label, empty[1 - self.axis % 2]))
            else:
                along.append((label, source))
        check_indexes(along)
        check_indexes(across)

    def arrange(self, values: Array, source: Any, label: str) -> Array:
        """The values of a source with the rows first, and a length of 1 where the groups share them."""
        if self.dims and dimensions_of(source):
            values = self.by_names(values, source, label)
        elif values.ndim == 1 and len(values) == self.rows:
            return self.fold(values)
        lengths = zip(values.shape, self.full_shape, strict=False)
        if values.ndim != len(self.full_shape) or any(own not in (1, full) for own, full in lengths):
            raise DataError(
                f"{label} has shape {values.shape}, but y has {self.full_shape}; pass a vector of the "
                f"{self.rows} values along the axis, or an array of {len(self.full_shape)} dimensions that "
                "broadcasts against y"
            )
        values = np.moveaxis(values, self.axis, 0)
        return _broadcast(values, (self.rows, *values.shape[1:]))

    def by_names(self, values: Array, source: Any, label: str) -> Array:
        """The values of a source with named dimensions, in those of y."""
        own = dimensions_of(source)
        for dim, index in own.items():
            if dim not in self.names:
                raise DataError(f"{label} has the dimension {dim!r}, which y lacks")
            if index is not None and not index.equals(self.indexes.get(dim, index)):
                raise DataError(f"{label} and y have different labels along {dim!r}; align them first")
        values = values.transpose([list(own).index(dim) for dim in self.names if dim in own])
        return values[tuple(slice(None) if dim in own else None for dim in self.names)]

    def flatten(self, arranged: Array) -> Array:
        """The rows of all groups one after another. Dimensions beyond the groups' stay."""
        beyond = arranged.shape[1 + len(self.shape) :]
        whole = _broadcast(arranged, (self.rows, *self.shape, *beyond))
        return np.moveaxis(whole, 0, len(self.shape)).reshape(-1, *beyond)

    def fold(self, column: Array) -> Array:
        """Arranges a vector that all groups share, or one that `flatten` made."""
        if column.ndim > 1:
            return column
        if len(column) == self.rows:
            return column[:, *(None,) * len(self.shape)]
        return np.moveaxis(column.reshape(*self.shape, self.rows), -1, 0)

    def layout(self) -> many.Layout:
        return many.Layout.grid(self.shape, self.rows)

    def field(self, column: Array) -> Field:
        whole = _broadcast(self.fold(column), (self.rows, *self.shape))
        mask = np.ma.getmask(whole) if isinstance(whole, np.ma.MaskedArray) else None
        return np.asarray(whole), mask if isinstance(mask, np.ndarray) and mask.ndim else None

    def rows_of(self, group: int, rows: int) -> Any:
        """The group's index into a matrix of so many rows."""
        return slice(None) if rows == self.rows else slice(group * self.rows, (group + 1) * self.rows)

    def take(self, column: Array, group: int) -> Array:
        whole = _broadcast(column, (self.rows, *self.shape))
        index: Any = (slice(None), *np.unravel_index(group, self.shape))
        return as_numbers(whole[index], "y", any_format=True)

    def labelled(self, values: Array, name: str) -> Any:
        """A result, whose first dimension is the groups, in their shape and with their labels."""
        return self.with_labels(values.reshape(self.shape + values.shape[1:]), name)

    def with_labels(self, values: Any, name: str | None) -> Any:
        if self.dims is None:
            return values
        import xarray

        dims = [*self.labels, *(f"{name or 'value'}_dim_{k}" for k in range(values.ndim - len(self.shape)))]
        return xarray.DataArray(values, self.coords, dims).rename(name)  # a Dask array would lend its own

    def describe(self, group: int) -> str:
        index = tuple(map(int, np.unravel_index(group, self.shape)))
        if not self.indexes:
            return f"index {index[0] if len(index) == 1 else index}"
        return ", ".join(
            f"{name}={self.labels[name][k]!s:.60}" for name, k in zip(self.labels, index, strict=True)
        )

    def positions_in(self, other: Groups) -> Array:
        """For each group, the number of the other's with the same labels, or -1."""
        by_names = isinstance(other, Grid) and self.dims and other.dims and {*self.labels} == {*other.labels}
        is_labelled = isinstance(other, Grid) and self.indexes and other.indexes and len(self.shape) == 1
        numbers = np.arange(prod(other.shape)).reshape(other.shape)
        if not by_names and not (is_labelled and len(other.shape) == 1):
            if not isinstance(other, Grid) or other.shape != self.shape:
                raise ValueError(
                    f"start has other groups: it must come from an array with {self.shape} of them"
                )
            return numbers.ravel()
        names = list(self.labels if by_names else other.labels)
        numbers = np.pad(
            numbers.transpose([list(other.labels).index(name) for name in names]), (0, 1), constant_values=-1
        )
        pairs = zip(self.labels.values(), names, strict=True)
        found = [matches([np.asarray(own)], [np.asarray(other.labels[name])]) for own, name in pairs]
        return np.ravel(numbers[np.ix_(*found)])


Groups: TypeAlias = Ragged | Grid


def is_xarray(source: Any) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(source, xarray.DataArray)


def dimensions_of(source: Any) -> dict[Any, Any]:
    """Those of an xarray, also if it was put into a slot, each with its index or None."""
    if is_xarray(source):
        return {dim: source.indexes.get(dim) for dim in source.dims}
    return source.dimensions or {} if isinstance(source, Indexed) else {}


def _axis_number(axis: Any, count: int, dims: tuple[Any, ...] | None) -> int:
    if isinstance(axis, int | np.integer):
        if not -count <= axis < count:
            raise np.exceptions.AxisError(int(axis), count)
        return int(axis) % count
    if dims is None:
        raise TypeError(f"axis must be a whole number, or names a dimension of an xarray; not {axis!r}")
    if axis not in dims:
        raise ValueError(f"y has no dimension {axis!r}; it has {dims}")
    return dims.index(axis)


def numbers_of(source: Any, label: str) -> Array:
    """Like `as_numbers`, but the core reads a mask in place."""
    if isinstance(source, np.ma.MaskedArray) and source.dtype.kind in "biuf":
        return source
    return as_numbers(source, label, any_format=True)


def _broadcast(values: Array, shape: tuple[int, ...]) -> Array:
    if values.shape == shape:
        return values
    if not isinstance(values, np.ma.MaskedArray):
        return np.broadcast_to(values, shape)
    mask = values.mask if values.mask is np.ma.nomask else np.broadcast_to(values.mask, shape)
    return np.ma.MaskedArray(np.broadcast_to(values.data, shape), mask)
