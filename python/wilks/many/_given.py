"""The arguments of a fit that have a value for each row, wherever among them they stand."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from copy import copy
from math import prod
from typing import Any, NamedTuple

from .._censored import Censored
from .._columns import LazyDataError, is_dask_frame, is_lazy, look_up
from .._curves import Curve
from .._errors import DataError
from .._model import Model
from .._problem import is_number
from .._slots import FREE, Param
from ..regression import Linear
from ._groups import is_xarray, numbers_of

DASK_TABLE = "the rows of a Dask table are grouped with by=; for an axis, pass .to_dask_array(True)"

_MOST_KEYS = 32  # a longer list holds the keys themselves, not their columns


class Given(NamedTuple):
    model: Model
    y: Any
    data: Any
    weights: Any
    truncation: Any

    def __reduce__(self) -> Any:
        """The pickle of a model holds what a user may put into a slot, and not what stands in for it here."""
        slots = {
            name: _fields_of(slot) if isinstance(slot, Linear) else slot
            for name, slot in self.model.slots.items()
            if not isinstance(slot, Param | Curve | float | str)
        }
        return _restored, (tuple(self.with_slots(dict.fromkeys(slots, FREE))), slots)

    def replaced(self, replace: Callable[[str, Any], Any]) -> Given:
        """With ``replace(role, source)`` for each source. For a name, that goes into a new `data`."""
        named: dict[str, Any] = {}

        def new(role: str, source: Any) -> Any:
            if isinstance(source, str):
                named[source] = named[source] if source in named else replace(role, source)
            elif source is not None and not is_number(source):
                return replace(role, source)
            return source

        if isinstance(self.y, Censored):
            y = copy(self.y)
            y.parts = {role: new(role, part) for role, part in self.y.parts.items()}
        else:
            y = new("y", self.y)
        truncation = self.truncation
        if isinstance(truncation, tuple | list):
            truncation = [new("an end of truncation", end) for end in truncation]
        slots = {name: self._slot(name, slot, new) for name, slot in self.model.slots.items()}
        weights = new("weights", self.weights)
        return Given(self.model, y, named or None, weights, truncation).with_slots(slots)

    def response(self) -> Any:
        """The array that gives a grid its shape and labels."""
        parts = self.y.parts.values() if isinstance(self.y, Censored) else [self.y]
        found = [column_in(self.data, "y", part) for part in parts]
        shaped = [part if hasattr(part, "shape") else numbers_of(part, "y") for part in found]
        if any(is_dask_frame(part) for part in shaped):
            raise DataError(DASK_TABLE)
        return max(shaped, key=lambda part: (len(part.shape), is_xarray(part), prod(part.shape)))

    def with_coordinates(self) -> Given:
        """Those of an xarray are its data by default."""
        parts = self.y.parts.values() if isinstance(self.y, Censored) else [self.y]
        coordinates = {name: one for part in parts if is_xarray(part) for name, one in part.coords.items()}
        return self._replace(data=coordinates) if self.data is None and coordinates else self

    def with_slots(self, slots: dict[str, Any]) -> Given:
        if all(slot is self.model.slots[name] for name, slot in slots.items()):
            return self
        model = copy(self.model)
        model.slots = self.model.slots | slots
        return self._replace(model=model)

    def _slot(self, name: str, slot: Any, new: Callable[[str, Any], Any]) -> Any:
        if isinstance(slot, Curve):
            for column in slot.columns:
                new(f"{name}'s argument", column)
        elif isinstance(slot, Linear):
            slot = copy(slot)
            for role in ("offset", "exposure"):
                setattr(slot, role, new(f"the {role} of {name}", getattr(slot, role)))
            if slot.formula is not None:
                for column in slot.formula.variables_in(self.data):
                    new(f"the formula {slot.formula!r}", column)
            elif isinstance(slot.matrix, Mapping):
                slot.matrix = {key: new(f"column {key!r}", one) for key, one in slot.matrix.items()}
            else:
                slot.matrix = new(f"the design of {name}", slot.matrix)
        elif not isinstance(slot, Param):
            return new(name, slot)
        return slot

    def by_row(self) -> list[tuple[str, Any]]:
        """The sources and names with their roles, the response first."""
        found: list[tuple[str, Any]] = []
        self.replaced(lambda role, source: found.append((role, source)))
        return found

    def is_lazy(self, by: Any) -> bool:
        if "dask" not in sys.modules:
            return False
        if isinstance(by, Mapping):
            by = list(by.values())
        keys = by[:_MOST_KEYS] if isinstance(by, list | tuple) else [by]
        given = self.with_coordinates()
        data, sources = given.data, [*keys, *(source for _, source in given.by_row())]
        return is_dask_frame(data) or any(is_lazy(_found(one, data)) for one in sources)


def _fields_of(slot: Linear) -> dict[str, Any]:
    names = "formula", "matrix", "link", "offset", "exposure", "prior"
    return {name: getattr(slot, name) for name in names}


def _restored(fields: tuple[Any, ...], slots: dict[str, Any]) -> Given:
    def linear(formula: Any, matrix: Any, **options: Any) -> Linear:
        slot = Linear(matrix, **options)
        slot.formula = formula
        return slot

    return Given(*fields).with_slots(
        {name: linear(**one) if isinstance(one, dict) else one for name, one in slots.items()}
    )


def column_in(data: Any, role: str, source: Any) -> Any:
    """The source, or the column that it names, which may be lazy."""
    try:
        return look_up(source, data, role) if isinstance(source, str) else source
    except LazyDataError:
        return data[source]


def _found(source: Any, data: Any) -> Any:
    if not isinstance(source, str) or not isinstance(data, Mapping):
        return source
    return data[source] if source in data else None  # noqa: SIM401, as xarray's get evaluates a dotted name
