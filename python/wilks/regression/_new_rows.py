"""The values behind a model's slots in the rows of new data."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np

from .._columns import Array, as_numbers, check_indexes, is_lazy, read_column, source_of
from .._domains import Domain, positive, real
from .._errors import DataError
from .._model import Model
from ._covariates import Covariates
from ._row_values import RowValues


def _is_column(values: Any) -> bool:
    return isinstance(values, list | tuple | range) or len(getattr(values, "shape", ())) == 1


def is_single(value: Any) -> bool:
    return np.isscalar(value) or isinstance(value, date | timedelta)


def _repeated(value: Any, rows: int) -> Any:
    return np.full(rows, value) if np.isscalar(value) else [value] * rows


class NewRows(RowValues):
    def __init__(
        self, model: Model, covariates: Mapping[str, Covariates], data: Any, given: Mapping[str, Any]
    ) -> None:
        """`given` holds new values for slots, and for offsets and exposures."""
        if isinstance(data, Mapping):  # a single value holds for all rows
            rows = max((len(values) for values in data.values() if _is_column(values)), default=1)
            data = {name: _repeated(one, rows) if is_single(one) else one for name, one in data.items()}
        self._model, self._covariates, self._data, self._given = model, covariates, data, given
        self._first: tuple[str, int] | None = None  # the label and length of what was read first
        self._sources: list[tuple[str, Any]] = []
        allowed = {
            name for name, slot in model.slots.items() if isinstance(slot, str | np.ndarray) or is_lazy(slot)
        }
        for role in ("offset", "exposure"):
            allowed |= {role for name in covariates if getattr(model.slots[name], role) is not None}
        if unknown := given.keys() - allowed:
            raise TypeError(f"the model takes no {unknown.pop()}= for each row; it takes {sorted(allowed)}")

    def _check_length(self, label: str, rows: int) -> None:
        self._first = self._first or (label, rows)
        if rows != self._first[1]:
            raise DataError(f"{label} has {rows} rows, but {self._first[0]} has {self._first[1]}")

    def _read(self, source: Any, role: str, domain: Domain) -> Array:
        if isinstance(source, str) or np.ndim(source) > 0:
            role, values = read_column(source, self._data, role)
            values = as_numbers(values, role)  # NumPy would compute in half precision
            self._check_length(role, len(values))
            self._sources.append(source_of(source, self._data) if isinstance(source, str) else (role, source))
            check_indexes(self._sources)
        else:
            values = as_numbers(source, role)
        if (bad := np.any([values != values, *domain.excludes(values)], axis=0)).any():
            raise DataError(
                f"{role} has {values.flat[bad.argmax()]} in row {bad.argmax()}: it must be {domain}"
            )
        return values

    def _renewed(self, keyword: str, slot: str, before: Any, domain: Domain) -> Array:
        role = keyword if keyword == slot else f"the {keyword} of {slot}"
        source = self._given.get(keyword)
        if isinstance(source, Mapping):
            source = source.get(slot)
        if source is None and not isinstance(before, str) and np.ndim(before) > 0:
            raise DataError(f"{role} was an array for the training rows; pass its new values as {keyword}=")
        return self._read(before if source is None else source, role, domain)

    def slot(self, name: str) -> Any:
        return self._renewed(name, name, self._model.slots[name], self._model.law.domains[name])

    def arguments(self, name: str) -> list[Any]:
        return [self._read(column, f"{name}'s argument", real) for column in self._model.slots[name].columns]

    def product(self, name: str, coefficients: Array) -> Array:
        matrix = self._covariates[name].matrix_for(self._data, self._sources)
        self._check_length(self._covariates[name].label, matrix.rows)
        return matrix.times(coefficients)

    def shift(self, name: str) -> Any:
        linear = self._model.slots[name]
        offset = 0 if linear.offset is None else self._renewed("offset", name, linear.offset, real)
        if linear.exposure is None:
            return offset
        return offset + np.log(self._renewed("exposure", name, linear.exposure, positive), dtype=float)
