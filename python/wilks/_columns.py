"""Users' array-likes as vectors that the core reads in place."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import DataError

Array: TypeAlias = NDArray[Any]

_READABLE = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))


class Column(NamedTuple):
    label: str  # for messages
    values: Array


class Indexed(np.ndarray[Any, Any]):
    """The numbers of a pandas Series or an xarray in a slot, with the labels that a fit checks."""

    index: Any = None
    dimensions: dict[Any, Any] | None = None  # of an xarray, each with its index or None


class LazyDataError(DataError):
    """A Dask collection has reached code that needs its values. Those who can do without catch this."""


def is_lazy(source: Any) -> bool:
    """Whether it is a Dask collection. xarray's types have the method even when they hold no graph."""
    if "dask" not in sys.modules or not hasattr(type(source), "__dask_graph__"):
        return False
    return not hasattr(type(source), "dims") or bool(source.chunks)


def library_of(source: Any) -> str:
    return type(source).__module__.partition(".")[0]


def is_pandas(source: Any) -> bool:
    """A data frame or a series, which has an index. Dask's frames count too."""
    return hasattr(type(source), "iloc")


def is_dask_frame(source: Any) -> bool:
    """A data frame or a series, unlike an array."""
    return hasattr(type(source), "map_partitions")


def refuse_lazy(source: Any, label: str) -> None:
    if is_lazy(source):
        raise LazyDataError(
            f"{label} is a Dask collection, and this would have to collect it; call .compute() on it if it "
            "fits in memory, or make the call on each partition with map_blocks or map_partitions"
        )


def as_numbers(values: Any, label: str, any_format: bool = False) -> Array:
    """An array of a type that the core reads, with NaN for what is missing. It copies only if it must.

    The columns of a fit, unlike matrices, are read in `any_format`: of either byte order and any precision.
    """
    if type(values) is np.ndarray and values.dtype in _READABLE:
        return values
    refuse_lazy(values, label)
    if isinstance(values, np.ma.MaskedArray):
        present = as_numbers(values.filled(0), label)
        return np.where(values.mask, np.nan, present) if values.mask.any() else present
    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(values, arrow.Table) and values.num_columns:
        columns = [as_numbers(column, label) for column in values.columns]
        return np.column_stack(columns) if len(columns) > 1 else columns[0][:, None]
    if arrow and isinstance(values, arrow.ChunkedArray) and isinstance(values.type, arrow.DictionaryType):
        values = values.cast(values.type.value_type)  # converted directly, its nulls would become numbers
    try:
        # NumPy would first ask for two other interfaces, which Polars is slow to deny.
        is_series = library_of(values) == "polars" and type(values).__name__ == "Series"
        array: Array = values.__array__() if is_series else np.asarray(values)
    except ValueError as error:
        raise DataError(f"{label} is not an array of numbers: {error}") from None
    if array.dtype in _READABLE or (any_format and array.dtype.kind in "iuf"):
        return array
    if array.dtype.kind in "iuf":
        with np.errstate(over="ignore"):
            return array.astype(np.float32 if array.dtype.char == "f" else float)  # keeping its rounding
    if array.dtype.kind in "mM":
        raise DataError(
            f"{label} holds dates or durations, whose unit is ambiguous; "
            "divide durations by one, as in durations / np.timedelta64(1, 'D'); "
            "from dates, subtract an origin first, or in a formula write I(dates.dt.year)"
        )
    # From the original, because one word in a list turns all of its numbers into text.
    items = np.asarray(values, dtype=object)
    width = max(1, items[0].size) if items.ndim > 1 and len(items) else 1
    numbers = (_as_number(item, label, k // width) for k, item in enumerate(items.flat))
    return np.fromiter(numbers, float, items.size).reshape(items.shape)


def _as_number(item: object, label: str, row: int) -> float:
    if item is None or item is getattr(sys.modules.get("pandas"), "NA", None):
        return np.nan
    if isinstance(item, float | Real | Decimal | np.bool_) and not isinstance(item, np.timedelta64):
        try:
            return float(item)
        except OverflowError:
            raise DataError(f"{label} has a number beyond the range of doubles in row {row}") from None
    if isinstance(item, str | bytes):
        rule = "text must be converted to numbers first"
    elif isinstance(item, complex | np.complexfloating):
        rule = "complex numbers cannot be fitted; take their real part or modulus"
    else:
        rule = f"pass a list, an array or a column of real numbers, not {type(item).__name__}"
    raise DataError(f"{label} has {item!r:.60} in row {row}: {rule}")


def label_of(source: Any, role: str) -> str:
    name = source if isinstance(source, str) else getattr(source, "name", None)
    is_task_name = hasattr(type(source), "numblocks")  # that of a Dask array
    return f"column {name!r}" if isinstance(name, str) and name and not is_task_name else role


def read_column(source: Any, data: Any, role: str) -> Column:
    """The vector that `source` is, or names in `data`."""
    if type(source) is np.ndarray and source.ndim == 1 and source.dtype in _READABLE:
        return Column(role, source)
    label = label_of(source, role)
    if isinstance(source, str):
        source = look_up(source, data, role)
    values = as_numbers(source, label, True)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 0:
        raise DataError(
            f"{label} is the single value {source}; pass a list or an array with one for each row"
        )
    if values.ndim > 1:
        raise DataError(
            f"{label} has shape {values.shape}, but one value for each row is needed; "
            "pick a column, or pool them all with np.ravel"
        )
    return Column(label, values)


def look_up(name: str, data: Any, role: str) -> Any:
    if data is None:
        raise DataError(f"{role} is the text {name!r:.60}; to name a column, pass its table as data=")
    if name not in (names := column_names(data)):
        hint = f". In a formula, an expression goes in I({name})" if name.partition(".")[0] in names else ""
        raise DataError(f"data has no column {name!r} for {role}; it has {list(names)!r:.300}{hint}")
    refuse_lazy(column := data[name], f"column {name!r}")
    return column


def column_names(data: Any) -> Any:
    kind = type(data)  # a table is slow to deny an attribute, and may answer with a column of that name
    if hasattr(kind, "collect_schema") and hasattr(kind, "collect"):
        raise DataError("data is a lazy table; pass data.collect()")
    if hasattr(kind, "column_names"):  # the columns of an Arrow table are its data
        return data.column_names
    if hasattr(kind, "columns"):
        return data.columns
    names = getattr(getattr(data, "dtype", None), "names", None) or getattr(data, "columns", data)
    if names is data and not hasattr(data, "keys"):
        raise DataError(f"data must be a table or a dict of columns, not {type(data).__name__}")
    return names


def source_of(name: str, data: Any) -> tuple[str, Any]:
    """The label of a column, and the object that may carry its index."""
    return f"column {name!r}", data[name] if isinstance(data, Mapping) else data


def check_indexes(sources: list[tuple[str, Any]]) -> None:
    """Rows are matched by position, which would be wrong for pandas objects whose indexes disagree."""
    indexed = [
        (label, source.index)
        for label, source in sources
        if is_pandas(source) or (isinstance(source, Indexed) and source.index is not None)
    ]
    for label, index in indexed[1:]:
        if len(index) == len(indexed[0][1]) and not index.equals(indexed[0][1]):
            raise DataError(
                f"{indexed[0][0]} and {label} have different indexes, so their rows may not belong together; "
                "align them with reindex, or pass .to_numpy() to match them by position"
            )


def check_lengths(columns: list[Column]) -> None:
    first = columns[0]
    if not (rows := len(first.values)):
        raise DataError(f"{first.label} is empty: there is nothing to fit")
    for other in columns:
        if len(other.values) != rows:
            raise DataError(f"{other.label} has {len(other.values)} rows, but {first.label} has {rows}")


def nan_where(missing: Array) -> Array:
    """A small column that shows the core which rows lack a value."""
    return np.where(missing, np.float32("nan"), np.float32(0))
