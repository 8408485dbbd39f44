"""A model's slots, row by row."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from .._columns import Array
from .._curves import Curve
from .._expr import Value, Values
from .._law import Law
from .._model import Model
from .._slots import Param
from ._linear import Linear
from ._links import Link, link_for


class RowValues(ABC):
    """What lies behind the slots in some rows: those of a fit, or new ones."""

    _model: Model

    def filled(self, law: Law, values: Values) -> dict[str, Value]:
        """These parameters and coefficients, with an array for each slot of `law` that differs by row.

        The law is the model's, or one of its limits.
        """
        filled = dict(values)
        for name in law.domains:
            slot = self._model.slots.get(name)
            if isinstance(slot, Curve):
                filled[name] = self._curve(slot, self.arguments(name), values)
            elif isinstance(slot, Linear):
                filled[name] = self._regressed(
                    name, link_for(slot.link, self._model.law.domains[name]), values
                )
            elif not isinstance(slot, Param | float | None):
                filled[name] = self.slot(name)
        return filled

    def _curve(self, curve: Curve, columns: list[Any], values: Values) -> Value:
        return curve(columns, values)

    def _regressed(self, name: str, link: Link, values: Values) -> Value:
        return link.parameter_at(self.product(name, values[name]) + self.shift(name))

    @abstractmethod
    def slot(self, name: str) -> Any:
        """The values of one that is known for each row."""

    @abstractmethod
    def arguments(self, name: str) -> list[Any]:
        """The columns that a slot's curve takes."""

    @abstractmethod
    def product(self, name: str, coefficients: Array) -> Array:
        """That of a slot's design."""

    @abstractmethod
    def shift(self, name: str) -> Any:
        """What a linear predictor adds to that product."""
