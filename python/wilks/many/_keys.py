"""Columns of keys, of any library and type, as numbers that sort as the keys do."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._columns import Array, column_names, look_up, refuse_lazy, source_of
from .._core import many
from .._errors import DataError
from .._extras import needs
from ..regression._matrix import is_table

_LAST = np.iinfo(np.int64).max


class Coded(NamedTuple):
    values: Array  # the keys themselves, or positions in `levels`, whose length stands for a null
    levels: Array | None = None

    def ordinals(self) -> Array:
        """Numbers that the core reads, with the nulls last."""
        if self.values.dtype.kind not in "mM":
            return self.values
        is_null = np.isnat(self.values)
        return (
            np.where(is_null, _LAST, self.values.view(np.int64)) if is_null.any() else self.values.view("q")
        )

    def keys_at(self, rows: Array) -> Array:
        values = self.values[rows]
        if self.levels is None:
            return values
        if not (values == len(self.levels)).any():
            return self.levels[values]
        null = {"f": np.nan, "m": "NaT", "M": "NaT"}.get(self.levels.dtype.kind)
        levels = self.levels.astype(object) if null is None else self.levels
        return np.concatenate([levels, np.array([null], levels.dtype)])[values]


def key_columns(by: Any, data: Any) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
    """The columns that `by` is or names, and the objects that may carry their indexes."""
    refuse_lazy(by, "by")
    if type(by).__module__.startswith("polars") and hasattr(getattr(by, "dtype", None), "fields"):
        by = by.struct.unnest()
    if is_table(by):
        names = list(column_names(by))
        return {name: by[name] for name in names}, [source_of(name, by) for name in names]
    parts = by if _lists_columns(by, data) else [by]
    for part in parts:
        refuse_lazy(part, "by")
    columns, sources = {}, []
    for k, part in enumerate(parts):
        own = part if isinstance(part, str) else getattr(part, "name", None)
        name = own if isinstance(own, str) and own else "key" if len(parts) == 1 else f"key{k}"
        columns[f"{name}_{k}" if name in columns else name] = (
            look_up(part, data, "by") if isinstance(part, str) else part
        )
        sources.append(source_of(part, data) if isinstance(part, str) else ("by", part))
    return columns, sources


def _lists_columns(by: Any, data: Any) -> bool:
    """Whether it is several columns, rather than a key for each row."""
    if not isinstance(by, list | tuple) or not by:
        return False
    if isinstance(by[0], str):
        # A list of a few names, of which one may be misspelt, or a long one of keys.
        names = list(() if data is None else column_names(data))
        return len(by) <= len(names) and (len(by) == 1 or any(name in names for name in by))
    return hasattr(by[0], "__len__") and not isinstance(by[0], bytes | tuple)


def encode(column: Any, name: str, threads: int) -> Coded:
    library = type(column).__module__.partition(".")[0]
    if len(getattr(column, "shape", [0])) != 1 or not hasattr(column, "__len__"):
        raise DataError(f"by needs one key for each row, but {name!r} has shape {np.shape(column)}")
    try:
        if library == "polars":
            return _polars(column, threads)
        return {"pandas": _pandas, "pyarrow": _arrow}.get(library, _numpy)(column)
    except TypeError as error:
        raise DataError(f"the keys in {name!r} cannot be sorted; give them all one type ({error})") from None


def _numpy(column: Any) -> Coded:
    if isinstance(column, list | tuple):
        # In an array, a word would turn numbers into text, and a float would round large whole numbers.
        types = set(map(type, column))
        if not (types == {float} or (types == {int} and -_LAST <= min(column) <= max(column) <= _LAST)):
            return _objects(column)
    if np.ma.is_masked(column):
        if column.dtype.kind in "fmM":  # which have a null of their own
            return _numpy(
                column.filled(np.array(np.nan if column.dtype.kind == "f" else "NaT", column.dtype))
            )
        if column.dtype.kind == "O":
            return _objects(column.tolist())
        levels, codes = np.unique(column.compressed(), return_inverse=True)
        values = np.full(len(column), len(levels))
        values[~column.mask] = codes
        return Coded(values, levels)
    array = np.asarray(column)
    if array.dtype.kind not in "biufmM":
        return _objects(array.tolist())
    is_readable = array.dtype.kind != "f" or array.itemsize in (4, 8)
    return Coded(array.astype(array.dtype.newbyteorder("=") if is_readable else float, copy=False))


def _objects(items: Sequence[Any]) -> Coded:
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    codes = dict.fromkeys(items, -1)
    levels = sorted(key for key in codes if key is not None and key is not missing and key == key)
    codes.update(zip(levels, range(len(levels)), strict=True))
    values = np.fromiter(map(codes.__getitem__, items), np.int64, len(items))
    return _with_nulls(values, np.fromiter(levels, object, len(levels)))


def _with_nulls(codes: Array, levels: Array, order: Array | None = None) -> Coded:
    """From codes with -1 for a null, and levels that `order` sorts."""
    if order is None and codes.min(initial=0) >= 0:
        return Coded(codes, levels)
    order = np.arange(len(levels)) if order is None else order
    ranks = np.full(len(levels) + 1, len(levels), np.int32)
    ranks[order] = np.arange(len(levels))
    return Coded(ranks[codes], levels[order])


def _pandas(column: Any) -> Coded:
    import pandas as pd

    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return _numpy(column.to_numpy())
    if column.dtype.kind == "f":  # which may hold both NaN and nulls
        return _numpy(column.to_numpy(float, na_value=np.nan))
    if isinstance(column.dtype, pd.CategoricalDtype):
        coded = pd.Categorical(column)
        codes, levels, is_ordered = coded.codes, coded.categories, coded.ordered
    else:
        (codes, levels), is_ordered = pd.factorize(column), False
    levels = np.asarray(levels)
    return _with_nulls(codes, levels, None if is_ordered else np.argsort(levels))


def _in_zone(instants: Array, zone: str) -> Coded:
    """Times in UTC as keys in their own zone, which an array cannot hold."""
    with needs("formula", "keys with a time zone"):
        import pandas as pd
    return _pandas(pd.Series(instants).dt.tz_localize("UTC").dt.tz_convert(zone))


def _polars(column: Any, threads: int) -> Coded:
    import polars as pl

    if zone := getattr(column.dtype, "time_zone", None):
        return _in_zone(column.to_numpy(), zone)
    if column.dtype == pl.Int128:
        return _objects(column.to_list())
    if column.dtype.is_float() or (
        not column.has_nulls() and (column.dtype.is_integer() or column.dtype.is_temporal())
    ):
        return _numpy(column.to_numpy())
    # Far quicker than comparing text. A second hash shows whether the first has confused two keys.
    codes, examples = many.rank_keys(column.hash(1).to_numpy(), threads)
    checks = column.hash(2).to_numpy()
    if not np.array_equal(checks[examples].take(codes), checks):
        codes, examples = many.rank_keys(column.rank("dense").to_numpy(), threads)
    levels = column.gather(examples)
    levels = levels.cast(pl.String) if levels.dtype == pl.Categorical else levels
    order = levels.arg_sort(nulls_last=True).to_numpy()
    ranks = np.empty(len(order), np.uint32)
    ranks[order] = np.arange(len(order))
    return Coded(ranks.take(codes), levels.gather(order).drop_nulls().to_numpy())


def _arrow(column: Any) -> Coded:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = column.type.value_type if pa.types.is_dictionary(column.type) else None
    if (
        kind is not None
        and not column.type.ordered
        and (pa.types.is_floating(kind) or pa.types.is_temporal(kind))
    ):
        column = column.cast(kind)
    if zone := getattr(column.type, "tz", None):
        return _in_zone(column.to_numpy(zero_copy_only=False), zone)
    if pa.types.is_null(column.type) or pa.types.is_nested(column.type):
        return _objects(column.to_pylist())
    is_number = pa.types.is_integer(column.type) or pa.types.is_temporal(column.type)
    if pa.types.is_floating(column.type) or (is_number and not column.null_count):
        return _numpy(column.to_numpy(zero_copy_only=False))
    coded = pc.dictionary_encode(column)
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    if pa.types.is_string_view(coded.type.value_type):
        coded = pa.DictionaryArray.from_arrays(coded.indices, coded.dictionary.cast(pa.large_string()))
    if pc.count_distinct(coded.dictionary).as_py() < len(coded.dictionary):  # it has nulls or repeats
        return _arrow(coded.dictionary_decode())
    levels = coded.dictionary.to_numpy(zero_copy_only=False)
    order = None if coded.type.ordered else pc.sort_indices(coded.dictionary).to_numpy()
    return _with_nulls(coded.indices.cast(pa.int32()).fill_null(-1).to_numpy(), levels, order)


def joint_ordinals(keys: Sequence[Coded], threads: int) -> Array:
    """One number for each row, which sorts by the first key, then by the second, and so on."""
    joint = keys[0].ordinals()
    for key in keys[1:]:
        (major, _), (minor, size) = small_codes(joint, threads), small_codes(key.ordinals(), threads)
        joint = major * size + minor
    return joint


def small_codes(ordinals: Array, threads: int) -> tuple[Array, int]:
    """Whole numbers in the same order, and a bound on them that is at most their count."""
    if ordinals.dtype.kind in "iu":
        least, most = int(ordinals.min()), int(ordinals.max())
        if most - least < len(ordinals) and most <= _LAST:
            return ordinals.astype(np.int64) - least, most - least + 1
    codes, examples = many.rank_keys(ordinals, threads)
    return codes.astype(np.int64), len(examples)
