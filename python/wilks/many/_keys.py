"""The columns of keys that `by` gives."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._columns import Array, column_names, library_of, look_up, refuse_lazy, source_of
from .._errors import DataError
from .._labels import Coded, encode, is_vector, joint_ordinals, small_codes
from ..regression._matrix import is_table


def key_columns(by: Any, data: Any) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
    """The columns that `by` is or names, and the objects that may carry their indexes."""
    refuse_lazy(by, "by")
    if library_of(by) == "polars" and hasattr(getattr(by, "dtype", None), "fields"):
        by = by.struct.unnest()
    if is_table(by):
        names = list(column_names(by))
        return {name: by[name] for name in names}, [source_of(name, by) for name in names]
    parts = by if _lists_columns(by, data) else [by]
    columns, sources = {}, []
    for k, part in enumerate(parts):
        if isinstance(part, str):
            own, column, source = part, look_up(part, data, "by"), source_of(part, data)
        else:
            refuse_lazy(part, "by")
            own, column, source = getattr(part, "name", ""), part, ("by", part)
        name = own if isinstance(own, str) and own else "key" if len(parts) == 1 else f"key{k}"
        columns[f"{name}_{k}" if name in columns else name] = column
        sources.append(source)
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


def encode_keys(column: Any, name: str, threads: int) -> Coded:
    if not is_vector(column):
        raise DataError(f"by needs one key for each row, but {name!r} has shape {np.shape(column)}")
    try:
        return encode(column, threads, as_keys=True)
    except TypeError as error:
        raise DataError(f"the keys in {name!r} cannot be sorted; give them all one type ({error})") from None


def matches(keys: list[Array], others: list[Array]) -> Array:
    """For each row of keys, the position of an equal one among the others, or -1."""
    count = len(keys[0])
    if not count or not len(others[0]):
        return np.full(count, -1)
    both = [
        np.concatenate([own, other], dtype=None if own.dtype.kind == other.dtype.kind else object)
        for own, other in zip(keys, others, strict=True)
    ]
    codes, size = small_codes(joint_ordinals([encode_keys(column, "start", 1) for column in both], 1), 1)
    positions = np.full(size, -1)
    positions[codes[count:]] = np.arange(len(codes) - count)
    return positions[codes[:count]]
