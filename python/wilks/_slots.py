"""What can fill the slot of a parameter."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf
from typing import Any, TypeAlias

import numpy as np

from ._columns import as_numbers
from ._domains import Domain
from ._expr import Expr

# None or a Param (free), a number (fixed), or an array-like or the name of a column (known for each row).
Slot: TypeAlias = Any


@dataclass(frozen=True, kw_only=True)
class Param:
    """A free parameter.

    Parameters
    ----------
    start : float, optional
        Where the search begins.
    bounds : (float or None, float or None), optional
        A closed range. An estimate on a bound has the status ``"boundary"``.
    """

    start: float | None = field(default=None, compare=False)
    bounds: tuple[float | None, float | None] = (None, None)

    def __post_init__(self) -> None:
        object.__setattr__(self, "bounds", tuple(self.bounds))
        if len(self.bounds) != 2 or not self.least < self.most:
            raise ValueError(f"bounds must be (lower, upper) with lower < upper, not {self.bounds}")

    @property
    def least(self) -> float:
        return -inf if self.bounds[0] is None else float(self.bounds[0])

    @property
    def most(self) -> float:
        return inf if self.bounds[1] is None else float(self.bounds[1])


FREE = Param()


def checked_slot(name: str, domain: Domain, slot: Slot) -> Slot:
    """The slot as a Param, a float, an array, a column's name or a traced value."""
    if slot is None:
        return FREE
    if isinstance(slot, Param):
        if slot.most <= domain.lower or slot.least >= domain.upper:
            raise ValueError(f"the bounds {slot.bounds} leave no room for {name}, which is {domain}")
        return slot
    if isinstance(slot, str | Expr):
        return slot
    values = as_numbers(slot, name)
    if values.ndim > 0:
        return values
    return checked_value(name, domain, float(values))


def checked_value(name: str, domain: Domain, value: Any) -> Any:
    for bad in (value != value, *domain.excludes(value)):
        if np.any(bad):
            raise ValueError(f"{name} must be {domain}, not {np.asarray(value)[bad].flat[0]}")
    return value
