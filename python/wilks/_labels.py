"""Columns of labels, of any library and type, as numbers: the keys of groups, and clusters."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence, Set
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ._columns import Array, library_of
from ._core import many
from ._extras import needs

_LAST = np.iinfo(np.int64).max


class Coded(NamedTuple):
    values: Array  # the labels themselves, or positions in `levels`, whose length stands for a null
    levels: Array | None = None

    def ordinals(self) -> Array:
        """Numbers that the core reads, with the nulls last."""
        if self.values.dtype.kind not in "mM":
            return self.values
        is_null = np.isnat(self.values)
        return (
            np.where(is_null, _LAST, self.values.view(np.int64)) if is_null.any() else self.values.view("q")
        )

    def numbered(self) -> Array:
        """Equal for equal labels, less than their number, and -1 for a null."""
        codes, _ = small_codes(self.ordinals(), 1)
        if self.levels is not None:
            codes[self.values == len(self.levels)] = -1
        elif self.values.dtype.kind in "fmM":
            codes[np.isnan(self.values)] = -1
        return codes

    def keys_at(self, rows: Array) -> Array:
        values = self.values[rows]
        if self.levels is None:
            return values
        if not (values == len(self.levels)).any():
            return self.levels[values]
        null = {"f": np.nan, "m": "NaT", "M": "NaT"}.get(self.levels.dtype.kind)
        levels = self.levels.astype(object) if null is None else self.levels
        return np.concatenate([levels, np.array([null], levels.dtype)])[values]


def is_vector(source: Any) -> bool:
    """Lists and Arrow's arrays have no shape."""
    if hasattr(source, "shape"):
        return len(source.shape) == 1
    return hasattr(source, "__len__") and not isinstance(source, Mapping | Set)


def encode(column: Any, threads: int, as_keys: bool) -> Coded:
    """Keys have sorted levels, with their time zone. Other labels need only be told apart, so their types may
    be mixed. Raises a TypeError if they cannot be hashed, or sorted.
    """
    library = library_of(column)
    if library == "polars":
        return _polars(column, as_keys, threads)
    if library == "pyarrow":
        try:
            return _arrow(column, as_keys)
        except NotImplementedError:  # Arrow cannot hash or sort every type that it holds, such as a UUID
            return _objects(column.to_pylist(), as_keys)
    return (_pandas if library == "pandas" else _numpy)(column, as_keys)


def _numpy(column: Any, as_keys: bool) -> Coded:
    if isinstance(column, list | tuple):
        # In an array, a word would turn numbers into text, and a float would round large whole numbers.
        types = set(map(type, column))
        if not (types == {float} or (types == {int} and -_LAST <= min(column) <= max(column) <= _LAST)):
            return _objects(column, as_keys)
    if isinstance(column, np.ma.MaskedArray) and column.mask.any():
        if column.dtype.kind in "fmM":  # which have a null of their own
            null: Any = np.array(np.nan if column.dtype.kind == "f" else "NaT", column.dtype)
            return _numpy(column.filled(null), as_keys)
        if column.dtype.kind == "O":
            return _objects(column.tolist(), as_keys)
        levels, codes = np.unique(column.compressed(), return_inverse=True)
        values = np.full(len(column), len(levels))
        values[~column.mask] = codes
        return Coded(values, levels)
    array = np.asarray(column)
    if array.dtype.kind not in "biufmM":
        return _objects(array.tolist(), as_keys)
    if array.itemsize > 8 and not np.array_equal(array, array.astype(float), equal_nan=True):
        return _objects(array.tolist(), as_keys)  # as doubles, some might fall together
    is_readable = array.dtype.kind != "f" or array.itemsize in (4, 8)
    return Coded(array.astype(array.dtype.newbyteorder("=") if is_readable else float, copy=False))


def _objects(items: Sequence[Any], as_keys: bool) -> Coded:
    first_rows: dict[Any, int] = {}
    rows = np.fromiter(map(first_rows.setdefault, items, count()), np.int64, len(items))
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    levels = [one for one in first_rows if one is not None and one is not missing and one == one]
    if as_keys:
        levels.sort()
    codes = np.full(len(items), len(levels))
    codes[[first_rows[one] for one in levels]] = np.arange(len(levels))
    return Coded(codes[rows], np.fromiter(levels, object, len(levels)))


def _with_nulls(codes: Array, levels: Array, order: Array | None = None) -> Coded:
    """From codes with -1 for a null, and levels that `order` sorts."""
    if order is None and codes.min(initial=0) >= 0:
        return Coded(codes, levels)
    order = np.arange(len(levels)) if order is None else order
    ranks = np.full(len(levels) + 1, len(levels), np.int32)
    ranks[order] = np.arange(len(levels))
    return Coded(ranks[codes], levels[order])


def _pandas(column: Any, as_keys: bool) -> Coded:
    import pandas as pd

    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return _numpy(column.to_numpy(), as_keys)
    if column.dtype.kind == "f":  # which may hold both NaN and nulls
        return _numpy(column.to_numpy(float, na_value=np.nan), as_keys)
    if isinstance(column.dtype, pd.CategoricalDtype):
        coded = pd.Categorical(column)
        codes, levels, is_ordered = coded.codes, coded.categories, coded.ordered
    else:
        (codes, levels), is_ordered = column.factorize(), False
    levels = np.asarray(levels)
    return _with_nulls(codes, levels, np.argsort(levels) if as_keys and not is_ordered else None)


def _in_zone(instants: Array, zone: str) -> Coded:
    """Times in UTC as keys in their own zone, which an array cannot hold."""
    with needs("formula", "keys with a time zone"):
        import pandas as pd
    return _pandas(pd.Series(instants).dt.tz_localize("UTC").dt.tz_convert(zone), True)


def _polars(column: Any, as_keys: bool, threads: int) -> Coded:
    import polars as pl

    if as_keys and (zone := getattr(column.dtype, "time_zone", None)):
        return _in_zone(column.to_numpy(), zone)
    if str(column.dtype) in ("Int128", "UInt128", "Object"):
        return _objects(column.to_list(), as_keys)
    if column.dtype.is_float() or (
        not column.has_nulls() and (column.dtype.is_integer() or column.dtype.is_temporal())
    ):
        return _numpy(column.to_numpy(), as_keys)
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


def _arrow(column: Any, as_keys: bool) -> Coded:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = column.type.value_type if pa.types.is_dictionary(column.type) else None
    if (
        kind is not None
        and not column.type.ordered
        and (pa.types.is_floating(kind) or pa.types.is_temporal(kind))
    ):
        column = column.cast(kind)
    if as_keys and (zone := getattr(column.type, "tz", None)):
        return _in_zone(column.to_numpy(zero_copy_only=False), zone)
    if pa.types.is_null(column.type) or pa.types.is_nested(column.type):
        return _objects(column.to_pylist(), as_keys)
    is_number = pa.types.is_integer(column.type) or pa.types.is_temporal(column.type)
    if pa.types.is_floating(column.type) or (is_number and not column.null_count):
        return _numpy(column.to_numpy(zero_copy_only=False), as_keys)
    coded = pc.dictionary_encode(column)
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    if pa.types.is_string_view(coded.type.value_type):
        coded = pa.DictionaryArray.from_arrays(coded.indices, coded.dictionary.cast(pa.large_string()))
    if pc.count_distinct(coded.dictionary).as_py() < len(coded.dictionary):  # it has nulls or repeats
        return _arrow(coded.dictionary_decode(), as_keys)
    levels = coded.dictionary.to_numpy(zero_copy_only=False)
    order = pc.sort_indices(coded.dictionary).to_numpy() if as_keys and not coded.type.ordered else None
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
    if ordinals.dtype.kind in "iu" and len(ordinals):
        least, most = int(ordinals.min()), int(ordinals.max())
        if most - least < len(ordinals) and most <= _LAST:
            return np.subtract(ordinals, least, dtype=np.int64), most - least + 1
    codes, examples = many.rank_keys(ordinals, threads)
    return codes.astype(np.int64), len(examples)
