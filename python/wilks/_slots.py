"""What can fill the slot of a parameter."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from math import inf
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._columns import Indexed, as_numbers, is_lazy, is_pandas
from ._curves import Curve, Predictor
from ._domains import Domain
from ._expr import Expr
from ._pickled import Pickled

if TYPE_CHECKING:
    from ._model import Model

# None or a Param (free), a number (fixed), an array-like or the name of a column (known for each row), a
# Linear, or a function (a nonlinear predictor).
Slot: TypeAlias = Any

# Each combination of the parameters' choices is a fit of its own.
MAX_CHOICES = 100_000


@dataclass(frozen=True, kw_only=True)
class Param(Pickled):
    """A free parameter.

    Parameters
    ----------
    start : float, optional
        Where the search begins.
    bounds : (float or None, float or None), optional
        A closed range. An estimate on a bound has the status ``"boundary"``.
    prior : distribution, optional
        Such as ``wk.Gamma(2, 1)``. The estimate is then the mode of the posterior on the natural scale, and
        its error comes from the posterior's curvature. ``fit.loglik`` stays the data's.
    choices : iterable of float, optional
        The only values that the parameter may take. It gets no standard error.
    """

    start: float | None = field(default=None, compare=False)
    bounds: tuple[float | None, float | None] = (None, None)
    prior: Model | None = None
    choices: Iterable[float] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "bounds", tuple(self.bounds))
        if len(self.bounds) != 2 or not self.least < self.most:
            raise ValueError(f"bounds must be (lower, upper) with lower < upper, not {self.bounds}")
        if self.prior is not None:
            check_prior(self.prior)
            if self.prior.law.discrete and self.choices is None:
                raise ValueError("a discrete prior needs choices=, the values that the parameter may take")
        if self.choices is not None:
            given = tuple(map(float, islice(self.choices, MAX_CHOICES + 1)))
            if not 0 < len(given) <= MAX_CHOICES or any(c < self.least or c > self.most for c in given):
                raise ValueError(f"choices must be 1 to {MAX_CHOICES:,} values, and inside any bounds")
            object.__setattr__(self, "choices", given)

    def __repr__(self) -> str:
        given = (
            f"{name}={value!r:.80}" for name, value in vars(self).items() if value not in (None, (None, None))
        )
        return f"Param({', '.join(given)})"

    @property
    def least(self) -> float:
        """The lower bound, or minus infinity."""
        return -inf if self.bounds[0] is None else float(self.bounds[0])

    @property
    def most(self) -> float:
        """The upper bound, or infinity."""
        return inf if self.bounds[1] is None else float(self.bounds[1])


FREE = Param()


def check_prior(prior: Any) -> None:
    slots = getattr(prior, "slots", None)
    if not isinstance(slots, dict) or not all(isinstance(slot, float) for slot in slots.values()):
        raise TypeError(
            f"a prior must be a wilks distribution with a number in every slot, such as wk.Normal(0, 10), "
            f"not {prior!r:.80}; @wk.family makes one from any log-density"
        )


def checked_slot(name: str, domain: Domain, slot: Slot) -> Slot:
    """The slot as a Param, a float, an array, a column's name, a Predictor or a traced value."""
    if slot is None:
        return FREE
    if isinstance(slot, Param):
        least, most = (-inf, inf) if slot.prior is None else slot.prior.support()
        if (
            min(slot.most, most, domain.upper) <= max(slot.least, least, domain.lower)
            and slot.choices is None
        ):
            raise ValueError(f"{slot!r} leaves no room for {name}, which is {domain}")
        if slot.choices is not None:
            checked_value(f"each choice of {name}", domain, np.array(slot.choices))
        return slot
    if isinstance(slot, str | Expr | Predictor) or is_lazy(slot):
        return slot
    if callable(slot) and not isinstance(slot, type):
        return Curve(slot, name)
    values = as_numbers(slot, name)
    if is_pandas(slot) or isinstance(slot, Indexed):
        indexed = values.view(Indexed)
        indexed.index = getattr(slot, "index", None)
        indexed.dimensions = slot.dimensions if isinstance(slot, Indexed) else None
        return indexed
    if values.ndim > 0 and (dims := getattr(slot, "dims", None)):
        indexed = values.view(Indexed)
        indexed.dimensions = {dim: getattr(slot, "indexes", {}).get(dim) for dim in dims}
        return indexed
    if values.ndim > 0:
        return values
    return checked_value(name, domain, float(values))


def checked_value(name: str, domain: Domain, value: Any) -> Any:
    for bad in (value != value, *domain.excludes(value)):
        if bad is not False and np.any(bad):
            raise ValueError(f"{name} must be {domain}, not {np.asarray(value)[bad].flat[0]}")
    return value
