"""Users' data as the rows of an empirical likelihood."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._columns import (
    Array,
    Column,
    as_numbers,
    check_indexes,
    check_lengths,
    is_pandas,
    read_column,
    source_of,
)
from .._errors import DataError
from ..multivariate._rows import Rows, read_columns

# Of the total. A row may have to carry most of the probability, and doubles stretch no further.
_LEAST_WEIGHT = 1e-12


class Sample(NamedTuple):
    """The rows that count, of the columns that are needed, copied so that later answers do not change."""

    names: list[Any]
    is_vector: bool
    columns: list[Column]
    weights: Array | None = None
    has_weight: Array | None = None  # for each row that was not omitted

    @property
    def nobs(self) -> float:
        total = float(len(self.columns[0].values) if self.weights is None else self.weights.sum())
        return int(total) if total.is_integer() else total

    def spread(self, values: Array) -> Array:
        """With zeros for the rows without weight."""
        if self.has_weight is None:
            return values
        everywhere = np.zeros(len(self.has_weight))
        everywhere[self.has_weight] = values
        return everywhere


def read_sample(y: Any, data: Any, weights: Any, arguments: list[str] | None, nan_policy: str) -> Sample:
    """`arguments` are the positional ones of the equations, if there are any."""
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f"nan_policy must be 'raise' or 'omit', not {nan_policy!r}")
    names = _names(y)
    if not names and not isinstance(y, str) and not is_pandas(y):
        y = as_numbers(y, "y")
    is_vector = isinstance(y, str) or (not names and np.ndim(y) < 2)
    table = data if isinstance(y, list | tuple) else y
    in_order = table is data and len(names) == len(arguments or ()) and {*names} != {*(arguments or ())}
    if names and arguments is not None and not in_order:
        if unknown := [name for name in arguments if name not in names]:
            raise DataError(
                f"equations takes {unknown[0]!r}, but the columns are {names!r:.300}; name its "
                "arguments after them, or pass a matrix to match them by position"
            )
        y, data, names = arguments, table, arguments
    columns = [read_column(y, data, "y")] if is_vector else read_columns(y, data, False)
    frequencies = None if weights is None else read_column(weights, data, "weights")
    check_lengths(columns)
    if isinstance(y, str | list | tuple | Mapping):
        holder = y if isinstance(y, Mapping) else data
        sources = [source_of(name, holder) for name in names or [y]]
    else:
        sources = [("y", y)]
    check_indexes([*sources, source_of(weights, data) if isinstance(weights, str) else ("weights", weights)])
    if arguments is not None and len(arguments) != len(columns):
        raise TypeError(
            f"equations takes {len(arguments)} positional argument(s), but y has {len(columns)} "
            "column(s); give it one for each, and put its parameters after a *, as in "
            "lambda x, y, *, slope: ..."
        )
    return Sample(names or list(range(len(columns))), is_vector, *_counted(columns, frequencies, nan_policy))


def _names(y: Any) -> list[Any]:
    if isinstance(y, list | tuple):
        return list(y) if y and isinstance(y[0], str) else []
    names = y if isinstance(y, Mapping) else getattr(getattr(y, "dtype", None), "names", None)
    return list(names or getattr(y, "column_names", None) or getattr(y, "columns", ()))


def _counted(
    columns: list[Column], weights: Column | None, nan_policy: str
) -> tuple[list[Column], Array | None, Array | None]:
    copies = [Column(label, np.array(values, float)) for label, values in columns]
    if weights is None and all(np.isfinite(values).all() for _, values in copies):
        return copies, None, None
    rows = Rows(copies, weights, nan_policy, 1)
    if error := rows.breach([]):
        raise error
    if not (used := rows.used()).any():
        raise rows.unusable()
    kept = [Column(label, values[used]) for label, values in copies]
    if weights is None:
        return kept, None, None
    own = weights.values[used].astype(float)
    if not own.min() >= _LEAST_WEIGHT * own.sum():
        raise DataError(
            f"{weights.label} has {own.min()}, which is less than {_LEAST_WEIGHT} of their sum. "
            "However light, a row widens the convex hull; give such rows the weight 0"
        )
    if nan_policy == "omit":
        used = used[~np.any([np.isnan(values) for _, values in (*copies, weights)], axis=0)]
    return kept, own, used
