"""What the multivariate families share: their slots, and the frame of a distribution."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._cache import cached_property
from .._columns import Array, as_numbers
from .._errors import DataError
from .._pickled import Pickled
from .._slots import FREE, Param, Slot
from ._parameters import Kind
from ._rows import Rows


class MultivariateModel(Pickled, ABC):
    """A multivariate family with its slots filled. With every slot fixed it is a distribution."""

    kinds: ClassVar[Mapping[str, Kind]]
    core: ClassVar[_core.MultivariateFamily]
    discrete: ClassVar[bool] = False
    marginalizes: ClassVar[bool] = False
    least_dimension: ClassVar[int] = 1

    def __init__(self, *slots: Slot) -> None:
        self.slots = {name: self._checked(name, slot) for name, slot in zip(self.kinds, slots, strict=True)}
        lengths = {name: len(value) for name, value in self._fixed().items() if value.ndim}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"the parameters differ in their number of columns: {lengths}")
        self._dimension = max(lengths.values(), default=1)

    def _checked(self, name: str, slot: Slot) -> Param | Array:
        if slot is None:
            return FREE
        if not isinstance(slot, Param):
            if not isinstance(slot, Real | np.ndarray) and np.asarray(slot, object).ndim == 0:
                raise TypeError(f"{name} must be None, a Param or numbers, not {slot!r:.80}")
            return self.kinds[name].checked(name, slot)
        is_number = self.kinds[name].rank == 0
        if slot != replace(FREE, bounds=slot.bounds if is_number else FREE.bounds):
            raise ValueError(
                f"the Param of {name} can only have a start{' and bounds' * is_number}; "
                "restrict it with constraints= instead"
            )
        if slot.most <= 0:
            raise ValueError(f"the bounds {slot.bounds} leave no room for {name}, which is > 0")
        return slot

    def _fixed(self) -> dict[str, Array]:
        return {name: slot for name, slot in self.slots.items() if not isinstance(slot, Param)}

    def __repr__(self) -> str:
        shown = (f"{name}={_show(slot)}" for name, slot in self.slots.items() if _show(slot) != repr(FREE))
        return f"{type(self).__name__}({', '.join(shown)})"

    def at(self, estimates: Mapping[str, Any], rows: Rows) -> MultivariateModel:
        """This model, or its limit, with the estimates from these rows in its free slots."""
        return type(self)(*self._filled(estimates, rows).values())

    def _filled(self, estimates: Mapping[str, Any], rows: Rows) -> dict[str, Array]:
        values = self._fixed() | {name: np.asarray(value) for name, value in estimates.items()}
        return {name: kind.sized(name, values[name], len(rows.columns)) for name, kind in self.kinds.items()}

    def check(self, rows: Rows) -> None:
        """Raises a DataError for a rule that the core does not know."""

    def data_error(self, rows: Rows) -> DataError | None:
        """Why the core has refused the rows, if they break a rule."""
        return rows.breach([])

    @property
    def params(self) -> dict[str, Any]:
        """The values of the fixed slots."""
        return {name: value.copy() if value.ndim else float(value) for name, value in self._fixed().items()}

    @cached_property
    def _values(self) -> dict[str, Array]:
        fixed = self._fixed()
        if free := [name for name in self.kinds if name not in fixed]:
            raise TypeError(
                f"{self!r} is not a distribution, since {free[0]} has no value; "
                "give every slot one, or fit the model and use fit.dist"
            )
        return {name: kind.sized(name, fixed[name], self._dimension) for name, kind in self.kinds.items()}

    @abstractmethod
    def _log_densities(self, rows: Array) -> Array:
        """For a matrix of finite rows."""

    @abstractmethod
    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array: ...

    @abstractmethod
    def mean(self) -> Array:
        """The mean of each column."""

    @abstractmethod
    def cov(self) -> Array:
        """The covariance matrix."""

    @abstractmethod
    def to_scipy(self) -> Any:
        """The same distribution, frozen, from ``scipy.stats``."""

    def logpdf(self, x: ArrayLike) -> Any:
        """The log of the density, or of the probability, of each row: the last axis holds the columns."""
        points = np.asarray(as_numbers(x, "x"), float)
        if self._values and points.shape[-1:] != (self._dimension,):
            raise ValueError(
                f"x has shape {points.shape}, but its last axis must have {self._dimension} values"
            )
        rows = points.reshape(-1, self._dimension)
        finite = np.isfinite(rows).all(axis=1)
        result = np.where(np.isnan(rows).any(axis=1), np.nan, -np.inf)
        with np.errstate(all="ignore"):
            result[finite] = self._log_densities(rows if finite.all() else rows[finite])
        return result.reshape(points.shape[:-1])[()]

    def pdf(self, x: ArrayLike) -> Any:
        """The density, or the probability, of each row."""
        with np.errstate(over="ignore"):
            return np.exp(self.logpdf(x))

    def var(self) -> Array:
        """The variance of each column."""
        return np.diag(self.cov()).copy()

    def std(self) -> Array:
        """The standard deviation of each column."""
        return np.asarray(np.sqrt(self.var()))

    def rvs(self, size: int | tuple[int, ...] | None = None, *, rng: Any = None) -> Array:
        """Random rows, along a last axis after `size`. `rng` is a seed or a ``numpy.random.Generator``."""
        return self._draw(np.random.default_rng(rng), () if size is None else np.broadcast_shapes(size))


def is_multivariate(model: object) -> bool:
    return issubclass(model if isinstance(model, type) else type(model), MultivariateModel)


def _show(slot: Param | Array) -> str:
    if isinstance(slot, Param):
        return repr(slot)
    return f"<{' by '.join(map(str, slot.shape))} values>" if slot.ndim else f"{slot:.6g}"
