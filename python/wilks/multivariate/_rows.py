"""Users' matrices and tables as columns that the core reads in place, and what can be wrong with them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._columns import Array, Column, as_numbers, check_lengths, is_pandas, read_column, refuse_lazy
from .._errors import DataError


class Rule(NamedTuple):
    is_broken: Callable[[Array], Any]
    text: str


class Rows:
    """The observations of a multivariate fit, with their weights."""

    def __init__(self, columns: list[Column], weights: Column | None, nan_policy: str, threads: int) -> None:
        self.columns = columns
        self.weights = weights
        self.nan_policy = nan_policy
        everything = [*columns, weights] if weights else columns
        check_lengths(everything)
        self.sample = _core.MultivariateSample(
            tuple([column.values for column in everything]),
            weights is not None,
            nan_policy != "raise",
            nan_policy == "marginalize",
            threads,
        )
        if weights and not 0 <= weights.values.min() <= weights.values.max() < np.inf:
            negative = Rule(lambda w: (w < 0) | np.isinf(w), "weights must be finite and >= 0")
            if error := _first_breach([weights], [*self._missing_rules(), negative], True):
                raise error

    @property
    def rounds(self) -> int:
        """Of questions to Dask's workers."""
        return 0

    def _missing_rules(self) -> list[Rule]:
        rule = Rule(np.isnan, "a value is missing; pass nan_policy='omit' to drop such rows")
        return [rule] if self.nan_policy == "raise" else []

    def used(self) -> Array:
        """Whether each row counts."""
        used = self.weights.values > 0 if self.weights else np.ones(len(self.columns[0].values), bool)
        if self.nan_policy == "raise":
            return used
        combine = np.logical_and if self.nan_policy == "omit" else np.logical_or
        return np.asarray(used & reduce(combine, (~np.isnan(column.values) for column in self.columns)))

    def totals(self) -> Array:
        totals = np.zeros(len(self.columns[0].values))
        with np.errstate(all="ignore"):
            for column in self.columns:
                totals += column.values
        return totals

    def is_empty(self) -> bool:
        return not self.used().any()

    def has_spread(self, columns: list[int]) -> bool:
        used = self.used()
        seen = (self.columns[j].values[used] for j in columns)
        return any(len(values) and np.fmin.reduce(values) < np.fmax.reduce(values) for values in seen)

    def count(self) -> int:
        """Of the rows that have weight."""
        return int(np.count_nonzero(self.weights.values)) if self.weights else len(self.columns[0].values)

    def omitted(self, rows_used: int) -> int:
        return 0 if self.nan_policy == "raise" else self.count() - rows_used

    def breach(self, rules: Sequence[Rule], columns: list[Column] | None = None) -> DataError | None:
        """The error for the first value that is missing, infinite or against a rule."""
        infinite = Rule(np.isinf, "values must be finite")
        columns = self.columns if columns is None else columns
        return _first_breach(columns, [*self._missing_rules(), infinite, *rules], self.used())

    def breach_of_totals(self, rule: Rule) -> DataError | None:
        return _first_breach([Column("the sum of the columns", self.totals())], [rule], self.used())

    def unusable(self) -> DataError:
        """The error for rows that break no rule and still give nothing to compute with."""
        if self.is_empty():
            return DataError("every row is missing or has weight 0: there is nothing to fit")
        return DataError("the squares of the data are beyond the range of doubles; change their units")


def _first_breach(columns: list[Column], rules: list[Rule], used: Any) -> DataError | None:
    breaches = []
    for column in columns:
        for rule in rules:
            with np.errstate(invalid="ignore"):
                broken = rule.is_broken(column.values) & used
            if broken.any():
                row = int(broken.argmax())
                breaches.append((row, f"{column.label} has {column.values[row]} in row {row}: {rule.text}"))
    return DataError(min(breaches, key=lambda breach: breach[0])[1]) if breaches else None


def read_columns(y: Any, data: Any, vector_is_row: bool) -> list[Column]:
    if isinstance(y, str):
        raise DataError(f"y is the text {y!r:.60}; pass a matrix, a table, or a list of columns in data=")
    refuse_lazy(y, "y")
    columns = _named_columns(y, data)
    if columns is None:
        matrix = as_numbers(y, "y", any_format=True)
        if matrix.ndim == 1 and vector_is_row:
            matrix = matrix[None]
        if matrix.ndim != 2:
            raise DataError(
                f"y has shape {matrix.shape}, but a matrix with a row for each observation is needed"
                + "; for a single column, pass y[:, None]" * (matrix.ndim == 1)
            )
        columns = [Column(f"column {j}", values) for j, values in enumerate(matrix.T)]
    if not columns:
        raise DataError("y has no columns: there is nothing to fit")
    return columns


def _named_columns(y: Any, data: Any) -> list[Column] | None:
    """The columns of a table, or those of `data` that `y` lists."""
    if type(y) is np.ndarray and y.ndim == 2 and not y.dtype.names:
        return None
    if isinstance(y, list) and y and isinstance(y[0], Column):  # those of a group
        return y
    if is_pandas(y) and y.ndim == 2:  # pandas allows any labels, and the same one twice
        return [_labelled(name, values) for name, values in y.items()]
    names = y if isinstance(y, Mapping) else getattr(getattr(y, "dtype", None), "names", None)
    if names := names or getattr(y, "column_names", None) or getattr(y, "columns", None):
        return [_labelled(name, y[name]) for name in names]
    is_listing = isinstance(y, list | tuple) or (data is not None and np.ndim(y) == 1)
    if is_listing and len(y) and all(isinstance(name, str) for name in y):
        return [read_column(name, data, "y") for name in y]
    return None


def _labelled(name: object, values: Any) -> Column:
    return read_column(values, None, f"column {name!r}")
