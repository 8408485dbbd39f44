"""A law with its slots filled. With every slot fixed it is a distribution."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from math import inf, prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._cache import CACHE_SIZE, cached_property
from ._columns import Indexed, is_lazy
from ._curves import Predictor
from ._evaluate import evaluate, shape_of
from ._expr import Expr, Value, Values
from ._law import Law
from ._pickled import Pickled
from ._sampling import sampler_of
from ._slots import Param, Slot, checked_slot, checked_value
from ._traced_estimates import TracedArray
from ._variates import seed_of

_FORMULAS: dict[str, Callable[..., Value]] = {
    "logpdf": lambda law, p, x: law.logpdf(x, p),
    "pdf": lambda law, p, x: np.exp(law.logpdf(x, p)),
    "logcdf": lambda law, p, x: law.log_tail(x, p, upper=False),
    "cdf": lambda law, p, x: np.exp(law.log_tail(x, p, upper=False)),
    "logsf": lambda law, p, x: law.log_tail(x, p, upper=True),
    "sf": lambda law, p, x: np.exp(law.log_tail(x, p, upper=True)),
    "ppf": lambda law, p, share: law.quantile(share, p, upper=False),
    "isf": lambda law, p, share: law.quantile(share, p, upper=True),
    "mean": lambda law, p: law.mean(p),
    "std": lambda law, p: law.std(p),
    "lower": lambda law, p: law.support(p)[0],
    "upper": lambda law, p: law.support(p)[1],
    "is_empty": lambda law, p: np.greater_equal(*law.range_within(None, None, p)),
}


def apply_formula(formula: Callable[..., Value], law: Law, *args: Expr) -> Value:
    count = len(law.domains)
    result = formula(law, dict(zip(law.domains, args, strict=False)), *args[count:])
    return np.where(np.isnan(args[count]), np.nan, result) if args[count:] else result


class Model(Pickled):
    """A family with its parameter slots filled.

    With every slot fixed it is a distribution, whose methods follow ``scipy.stats`` and broadcast their
    argument against parameters that are arrays.
    """

    def __init__(self, law: Law, slots: Mapping[str, Slot]) -> None:
        if unknown := slots.keys() - law.domains.keys():
            raise TypeError(f"{law.name} has no slot {unknown.pop()!r}; it has {list(law.domains)}")
        self.law = law
        self.slots = {
            name: checked_slot(name, domain, slots.get(name)) for name, domain in law.domains.items()
        }
        if all(type(slot) is float for slot in self.slots.values()):
            self._check_support()

    @classmethod
    def _unchecked(cls, law: Law, slots: Values) -> Self:
        """For values that are traced, or on an edge that the constructor refuses."""
        model = object.__new__(cls)
        model.law, model.slots = law, dict(slots)
        return model

    def _check_support(self) -> None:
        if self.law.has_moving_end and np.any(self._compute("is_empty", self.slots)):
            raise ValueError(f"{self!r} is no distribution: no value lies between the ends of its support")

    def __repr__(self) -> str:
        shown = (f"{name}={show_slot(slot)}" for name, slot in self.slots.items() if show_slot(slot))
        return f"{self.law.name}({', '.join(shown)})"

    def at(self, law: Law, estimates: Values) -> Self | Model:
        """This model, or its limit `law`, with its free slots at estimates, which may lie on an edge."""
        slots = {name: estimates[name] if name in estimates else self.slots[name] for name in law.domains}
        return (type(self) if law is self.law else Model)._unchecked(law, slots)

    @property
    def params(self) -> dict[str, Any]:
        """The values of the fixed slots."""
        return {name: slot for name, slot in self.slots.items() if not isinstance(slot, Param | Predictor)}

    @cached_property
    def _values(self) -> Values:
        for name, slot in self.slots.items():
            if isinstance(slot, Param | str | Predictor):
                raise TypeError(
                    f"{self!r} is not a distribution, since {name} has no value; "
                    "give every slot one, or fit the model and use fit.dist"
                )
            if isinstance(slot, np.ndarray):
                checked_value(name, self.law.domains[name], slot)
        values = {
            name: np.asarray(slot) if type(slot) is Indexed else slot for name, slot in self.slots.items()
        }
        kinds = set(map(type, values.values()))
        if np.ndarray in kinds and Expr not in kinds:
            self._check_support()
        return values

    def _evaluate(self, method: str, *args: ArrayLike) -> Any:
        return self._compute(method, self._values, *args)

    def _compute(self, method: str, values: Values, *args: ArrayLike) -> Any:
        return evaluate(
            apply_formula, (_FORMULAS[method], self.law), *values.values(), *args, pure=self.law.pure
        )

    def _density(self, method: str, x: ArrayLike) -> Any:
        """At an open end of the support, where the formula is undefined, the density is its limit."""
        result = self._evaluate(method, x)
        if (
            type(result) in (Expr, TracedArray)
            or all(self.law.closed_ends)
            or not np.any(result == (0 if method == "pdf" else -inf))
        ):
            return result
        for end, inward in zip(self.support(), (1, -1), strict=True):
            on_end = (np.asarray(x) == end) & np.isfinite(end)
            if np.any(on_end):
                step = inward * np.maximum(np.abs(np.spacing(end)), 1e-280)
                nearer, near = (self._evaluate("logpdf", end + k * step) for k in (2, 64))
                limit = np.where(
                    np.isclose(nearer, near, rtol=0, atol=1e-9), nearer, np.where(nearer > near, inf, -inf)
                )
                result = np.where(on_end, np.exp(limit) if method == "pdf" else limit, result)[()]
        return result

    def support(self) -> tuple[Any, Any]:
        """The least and the greatest value."""
        return self._evaluate("lower"), self._evaluate("upper")

    def logpdf(self, x: ArrayLike) -> Any:
        """The log of the density, or of the probability if the family is discrete."""
        return self._density("logpdf", x)

    def pdf(self, x: ArrayLike) -> Any:
        """The density, or the probability if the family is discrete."""
        return self._density("pdf", x)

    def logpmf(self, x: ArrayLike) -> Any:
        """The log of the probability, for a discrete family."""
        return self._discrete().logpdf(x)

    def pmf(self, x: ArrayLike) -> Any:
        """The probability, for a discrete family."""
        return self._discrete().pdf(x)

    def _discrete(self) -> Self:
        if not self.law.discrete:
            raise TypeError(f"{self.law.name} is continuous: use pdf or logpdf")
        return self

    def cdf(self, x: ArrayLike) -> Any:
        """``P(Y <= x)``."""
        return self._evaluate("cdf", x)

    def logcdf(self, x: ArrayLike) -> Any:
        """``log P(Y <= x)``, accurate far into the tail."""
        return self._evaluate("logcdf", x)

    def sf(self, x: ArrayLike) -> Any:
        """``P(Y > x)``."""
        return self._evaluate("sf", x)

    def logsf(self, x: ArrayLike) -> Any:
        """``log P(Y > x)``, accurate far into the tail."""
        return self._evaluate("logsf", x)

    def ppf(self, q: ArrayLike) -> Any:
        """The least value whose `cdf` reaches `q`."""
        return self._evaluate("ppf", q)

    def isf(self, q: ArrayLike) -> Any:
        """The least value whose `sf` has fallen to `q`."""
        return self._evaluate("isf", q)

    def mean(self) -> Any:
        """The mean; infinite or NaN if it does not exist."""
        return self._evaluate("mean")

    def median(self) -> Any:
        """The median."""
        return self.ppf(0.5)

    def std(self) -> Any:
        """The standard deviation."""
        return self._evaluate("std")

    def var(self) -> Any:
        """The variance."""
        return self.std() ** 2

    def expect(self, function: Callable[..., Any] = lambda y: y, *args: ArrayLike) -> Any:
        """The mean of ``function(Y, *args)``, for a function written with NumPy as a family is.

        `args` broadcast against the parameters, as in ``dist.expect(np.minimum, limits)``.
        """

        def mean(law: Law, p: Values, *row: Expr) -> Value:
            return law.expect(lambda y: function(y, *row), p)

        return evaluate(apply_formula, (mean, self.law), *self._values.values(), *args, pure=False)

    def rvs(self, size: int | tuple[int, ...] | None = None, *, rng: Any = None) -> Any:
        """Random values.

        Parameters
        ----------
        size : int or tuple of int, optional
            The shape of the result, to which the parameters must broadcast. By default, theirs.
        rng : int or numpy.random.Generator, optional
            A seed, or the generator to draw from.

        Returns
        -------
        number or ndarray
            Integers for a discrete family, unless a value is beyond 64 bits.
        """
        generator = np.random.default_rng(rng)
        shape = shape_of(list(self._values.values()))
        if size is not None:
            wanted = (size,) if type(size) is int and size >= 0 else np.broadcast_shapes(size)
            pairs = zip(reversed(shape), reversed(wanted), strict=False)
            if shape and (len(shape) > len(wanted) or any(own not in (1, other) for own, other in pairs)):
                raise ValueError(
                    f"size={size} does not match the shapes of the parameters; "
                    f"to draw that many for each, pass size={(*wanted, *shape)}"
                )
            shape = wanted
        values = self.law.draw(generator, shape, self._values)
        if values is None:
            sampler, columns, settings = sampler_of(self.law, self._values, shape)
            values = sampler.draw(columns, settings, prod(shape), seed_of(generator)).reshape(shape)
        values = np.asarray(values)
        if self.law.discrete and values.min(initial=0) > -(2.0**63) and values.max(initial=0) < 2.0**63:
            values = values.astype(np.int64)
        return values[()]

    def to_scipy(self) -> Any:
        """The same distribution, frozen, from ``scipy.stats``."""
        return self.law.to_scipy(self._values)


# A family's model with every slot free, which all of its bare fits share.
unfilled: Callable[[Any], Any] = lru_cache(CACHE_SIZE)(operator.call)


def show_slot(slot: Slot) -> str:
    if isinstance(slot, np.ndarray):
        return f"<{slot.size} values>"
    if is_lazy(slot):
        return "<Dask values>"
    if isinstance(slot, float):
        return f"{slot:.6g}"
    return "" if isinstance(slot, Param) and slot == Param() else repr(slot)


def title_of(model: object) -> str:
    """For messages and tables: a family alone goes without its brackets."""
    return repr(model).removesuffix("()")


def differs_by_row(model: Model) -> bool:
    """Whether a slot holds a predictor, a column or an array."""
    return not all(isinstance(slot, Param | float) for slot in model.slots.values())
