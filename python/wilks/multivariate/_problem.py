"""A multivariate model together with its data."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any, cast

import numpy as np

from .. import _core
from .._columns import Array, read_column
from .._errors import DataError
from .._model import unfilled
from .._procedure import thread_count
from .._slots import FREE, Param
from ._model import MultivariateModel
from ._rows import Rows, read_columns

_OPEN = _core.MultivariateSlot(np.empty(0), False, FREE.least, FREE.most)


def _as_model(model: Any) -> MultivariateModel:
    return cast(MultivariateModel, unfilled(model) if isinstance(model, type) else model)


class Slots:
    """A model for so many columns."""

    def __init__(self, model: Any, nan_policy: str, dimension: int) -> None:
        self.model = _as_model(model)
        self.dimension, self.nan_policy = dimension, nan_policy
        if dimension < self.model.least_dimension:
            raise DataError(
                f"y has one column, but {type(self.model).__name__} needs one for each of at least two "
                "categories"
            )
        self.free = {
            name: kind for name, kind in self.model.kinds.items() if isinstance(self.model.slots[name], Param)
        }
        self.shapes = {name: (dimension,) * kind.rank for name, kind in self.free.items()}

    def core_model(self, start: Mapping[str, Any] | None = None) -> _core.MultivariateModel:
        return self.model.core.model(self.slots(start), self.nan_policy == "marginalize")

    def entry_names(self) -> list[str]:
        return [entry for name, kind in self.free.items() for entry in kind.entry_names(name, self.dimension)]

    def slots(self, start: Mapping[str, Any] | None) -> list[_core.MultivariateSlot]:
        """The slots with the starts of those that are free."""
        if start is not None and not isinstance(start, Mapping):
            raise TypeError(f"start must map the names {list(self.free)} to values")
        if start and (unknown := start.keys() - self.free.keys()):
            raise ValueError(f"start has {unknown.pop()!r}, but the free parameters are {list(self.free)}")
        values = {}
        for name, kind in self.free.items():
            if (value := start[name] if start and name in start else self.param(name).start) is not None:
                values[name] = kind.checked(f"the start of {name}", value)
        return self.slots_at(values)

    def slots_at(self, values: Mapping[str, Array]) -> list[_core.MultivariateSlot]:
        return [self._slot(name, slot, values.get(name)) for name, slot in self.model.slots.items()]

    def _slot(self, name: str, slot: Any, start: Array | None) -> _core.MultivariateSlot:
        if slot is FREE and start is None:
            return _OPEN
        value, param = start if isinstance(slot, Param) else slot, self.param(name)
        flat = np.empty(0) if value is None else self.model.kinds[name].sized(name, value, self.dimension)
        return _core.MultivariateSlot(flat.ravel(), name not in self.free, param.least, param.most)

    def param(self, name: str) -> Param:
        slot = self.model.slots[name]
        return slot if isinstance(slot, Param) else FREE


def check_policy(model: Any, nan_policy: str) -> None:
    policies = ("raise", "omit", "marginalize")[: 2 + model.marginalizes]
    if nan_policy not in policies:
        family = (model if isinstance(model, type) else type(model)).__name__
        raise ValueError(f"nan_policy must be one of {policies} for {family}, not {nan_policy!r}")


class Problem(Slots):
    def __init__(
        self, model: Any, y: Any, data: Any, weights: Any, nan_policy: str, threads: int | None
    ) -> None:
        check_policy(model, nan_policy)
        self.model = _as_model(model)
        self.data, self.y = data, y  # for columns that are named later, such as clusters
        self.threads = thread_count(threads)
        self.rows = self._read_rows(y, data, weights, nan_policy)
        super().__init__(self.model, nan_policy, len(self.rows.columns))
        self.model.check(self.rows)

    def _read_rows(self, y: Any, data: Any, weights: Any, nan_policy: str) -> Rows:
        columns = read_columns(y, data, vector_is_row=self.model.discrete)
        frequencies = None if weights is None else read_column(weights, data, "weights")
        return Rows(columns, frequencies, nan_policy, self.threads)

    def fixing(self, values: Mapping[str, Array]) -> Problem:
        """The same rows under the model with these slots fixed."""
        smaller = copy(self)
        smaller.model = copy(self.model)
        smaller.model.slots = {**self.model.slots, **values}
        smaller.free = {name: kind for name, kind in self.free.items() if name not in values}
        smaller.shapes = {name: self.shapes[name] for name in smaller.free}
        return smaller

    def data_error(self) -> DataError:
        return self.model.data_error(self.rows) or self.rows.unusable()
