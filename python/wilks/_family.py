"""Families from formulas: the built-in ones and users' alike."""

from __future__ import annotations

import copyreg
import inspect
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter
from math import inf, nan
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

import numpy as np

from ._columns import Array
from ._domains import Domain
from ._expr import Expr, Trace, Value, Values
from ._law import Law, Limit, stand_ins
from ._model import Model
from ._signatures import arguments_of
from ._slots import Slot
from ._variates import Variates
from .special import log1mexp

Formula: TypeAlias = Callable[..., Any]
F = TypeVar("F", bound=Formula)

# What a family may define, and how many arguments come before its parameters.
LEADING = {
    "logpdf": 1,
    "support": 0,
    "logcdf": 1,
    "logsf": 1,
    "ppf": 1,
    "isf": 1,
    "rough_ppf": 1,
    "mean": 0,
    "std": 0,
    "start": 1,
    "closed_form": 1,
    "degenerate": 1,
    "limits": 0,
    "variate": 1,
    "draw": 2,
    "to_scipy": 1,
}


class ByName:
    """A function that is handed those parameters that it names."""

    def __init__(self, function: Formula, leading: int, available: Iterable[str]) -> None:
        arguments = list(arguments_of(function).values())[leading:]
        self.function = function
        self.names = [argument.name for argument in arguments if argument.name in available]
        for argument in arguments:
            if argument.kind is argument.VAR_KEYWORD:
                self.names = list(available)
            elif argument.name not in available and argument.default is argument.empty:
                raise TypeError(
                    f"{function.__name__} takes {argument.name!r}, which is none of the parameters "
                    f"{list(available)}; give each its domain, as in wk.family({argument.name}=wk.positive)"
                )

    def __call__(self, p: Values, *leading: Value) -> Any:
        return self.function(*leading, **{name: p.get(name) for name in self.names})


class FormulaLaw(Law):
    family: type[Family]

    def __init__(self, name: str, domains: Mapping[str, Domain]) -> None:
        self.name = name
        self.domains = domains
        self.formulas: dict[str, ByName] = {}
        self.ends = (-inf, inf)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies refer to the family, whose name has replaced that of its formula."""
        return getattr, (self.family, "formula_law")

    def define(self, role: str, function: Formula) -> None:
        if role not in LEADING:
            raise TypeError(f"a family cannot define {role!r}; name the function one of {list(LEADING)}")
        self.formulas[role] = ByName(function, LEADING[role], self.domains)

    def support(self, p: Values) -> tuple[Value, Value]:
        lower, upper = self.formulas["support"](p) if "support" in self.formulas else self.ends
        return lower, upper

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        return y.trace.lift(self.formulas["logpdf"](p, y))

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        wanted, other = ("logsf", "logcdf") if upper else ("logcdf", "logsf")
        if wanted in self.formulas:
            return self.formulas[wanted](p, y)
        if other in self.formulas:
            return log1mexp(self.formulas[other](p, y))
        return super().log_tail_inside(y, p, upper)

    def log_between(self, lower: Expr, upper: Expr, p: Values) -> Value:
        has_tails = "logcdf" in self.formulas or "logsf" in self.formulas
        return super().log_between(lower, upper, p) if has_tails else self.log_mass(lower, upper, p)

    def quantile_inside(self, share: Expr, p: Values, upper: bool) -> Value:
        wanted, other = ("isf", "ppf") if upper else ("ppf", "isf")
        if wanted in self.formulas:
            return self.formulas[wanted](p, share)
        guess = nan
        if other in self.formulas:
            guess = self.formulas[other](p, 1 - share)
        elif "rough_ppf" in self.formulas:
            guess = self.formulas["rough_ppf"](p, 1 - share if upper else share)
        return self.invert_tail(share, p, upper, guess)

    def mean(self, p: Values) -> Value:
        return self.formulas.get("mean", super().mean)(p)

    def std(self, p: Values) -> Value:
        return self.formulas.get("std", super().std)(p)

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        starts = self.formulas["start"](fixed, y) if "start" in self.formulas else self.closed_form(y, fixed)
        return [starts] if isinstance(starts, Mapping) else list(starts or [])

    def closed_form(self, y: Expr, fixed: Values) -> Values | None:
        return self.formulas["closed_form"](fixed, y) if "closed_form" in self.formulas else None

    def degenerate(self, y: Expr, p: Values) -> Value:
        return self.formulas["degenerate"](p, y) if "degenerate" in self.formulas else False

    def limits(self) -> list[Limit]:
        return self.formulas["limits"]({}) if "limits" in self.formulas else []

    def variate(self, rng: Variates, p: Values) -> Value:
        if "variate" in self.formulas:
            return self.formulas["variate"](p, rng)
        return self.quantile_inside(rng.uniform(), p, upper="isf" in self.formulas)

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], p: Values) -> Array | None:
        return self.formulas["draw"](p, rng, size) if "draw" in self.formulas else None

    def sketch(self, trace: Trace) -> list[Value]:
        if self.pure or self.formulas.keys() & {"limits", "closed_form"}:
            return super().sketch(trace)
        y, *values = stand_ins(trace, 1 + len(self.domains))
        p = dict(zip(self.domains, values, strict=True))
        traced = [*self.support(p)]
        for role in self.formulas.keys() - {"support", "start", "draw", "to_scipy"}:
            traced.append(self.formulas[role](p, *[y][: LEADING[role]]))
        return traced + [value for start in self.starts(y, {}) for value in start.values()]

    def to_scipy(self, p: Values) -> Any:
        if "to_scipy" not in self.formulas:
            return super().to_scipy(p)
        from scipy import stats

        return self.formulas["to_scipy"](p, stats)


class _OwnLaw:
    """A family's law. Where the class itself is pickled whole, as by cloudpickle, the formulas go along."""

    def __init__(self, law: FormulaLaw) -> None:
        self.law = law

    def __get__(self, instance: object, owner: type) -> FormulaLaw:
        return self.law

    def __getstate__(self) -> tuple[type[FormulaLaw], dict[str, Any]]:
        return type(self.law), vars(self.law)

    def __setstate__(self, state: tuple[type[FormulaLaw], dict[str, Any]]) -> None:
        self.law = object.__new__(state[0])
        vars(self.law).update(state[1])


class _FamilyType(type):
    """Lets a family pickle even if another process cannot import it."""


def _reduce_family(family: Any) -> Any:
    from .saving.pickles import reduce_family

    return reduce_family(family) if "formula_law" in vars(family) else family.__qualname__


copyreg.pickle(_FamilyType, _reduce_family)


class Family(Model, metaclass=_FamilyType):
    """A family of distributions. Calling it fills slots, by position or by name; the rest are free."""

    formula_law: ClassVar[FormulaLaw]

    def __init_subclass__(cls) -> None:
        if isinstance(law := vars(cls).get("formula_law"), FormulaLaw):
            law.family = cls
            cls.formula_law = cast(FormulaLaw, _OwnLaw(law))

    def __init__(self, *values: Slot, **named: Slot) -> None:
        law = self.formula_law
        if len(values) > len(law.domains):
            raise TypeError(f"{law.name} has only the slots {list(law.domains)}")
        by_position = dict(zip(law.domains, values, strict=False))
        if twice := by_position.keys() & named.keys():
            raise TypeError(f"{law.name} got two values for {twice.pop()!r}")
        super().__init__(law, by_position | named)

    @classmethod
    def define(cls, function: F) -> F:
        """Decorator that gives the family one more formula, whose role is the function's name.

        Each takes its leading arguments and then, by name, the parameters that it needs:
        ``logcdf(y)``, ``logsf(y)``, ``ppf(p)``, ``isf(q)``, ``mean()``, ``std()`` and ``start(y)``.
        The manual's page on your own families lists the others.
        """
        cls.formula_law.define(function.__name__, function)
        return function


def family(
    *,
    support: tuple[float, float] | Formula = (-inf, inf),
    discrete: bool = False,
    singular: bool = False,
    kinks: tuple[str, ...] = (),
    **domains: Domain,
) -> Callable[[Formula], type[Family]]:
    """Decorator that turns a log-density, written with NumPy, into a family.

    Parameters
    ----------
    support : (float, float) or callable
        The least and the greatest value, or a function of parameters that returns them.
    discrete : bool
        The formula is the log-probability of a whole number.
    singular : bool
        The likelihood is infinite somewhere, and its best regular maximum is the estimate.
    kinks : tuple of str
        Parameters in which the likelihood is not smooth at its maximum. They get no standard error.
    **domains
        For each parameter, `real`, `positive`, `nonnegative`, `unit` or an `interval`.

    Returns
    -------
    callable
        It takes ``logpdf(y, ...)``, with an argument for each parameter, and returns a subclass of `Family`.

    Examples
    --------
    >>> @family(rate=positive, support=(0, np.inf))
    ... def Waiting(y, rate):
    ...     return np.log(rate) - rate * y
    """
    for name, domain in domains.items():
        if not isinstance(domain, Domain):
            raise TypeError(
                f"{name}= must be wk.real, wk.positive, wk.unit or wk.interval(...), not {domain!r}"
            )
    if not callable(support) and not (len(support) == 2 and support[0] < support[1]):
        raise ValueError(f"support must be (lower, upper) with lower < upper, not {support!r}")

    def decorate(logpdf: Formula) -> type[Family]:
        names = ByName(logpdf, 1, domains).names
        if not names or len(names) < len(domains):
            raise TypeError(f"{logpdf.__name__} must take the observation and then each of {list(domains)}")
        law = FormulaLaw(logpdf.__name__, {name: domains[name] for name in names})
        law.discrete, law.singular, law.kinks = discrete, singular, kinks
        law.pure = str(logpdf.__module__).startswith("wilks.families.")
        law.define("logpdf", logpdf)
        if callable(support):
            law.define("support", support)
        else:
            law.ends = support
        described = {name: getattr(logpdf, name) for name in ("__doc__", "__module__", "__qualname__")}
        slots = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None) for name in names]
        described["__signature__"] = inspect.Signature(slots)  # for help() and for completion in notebooks
        return type(law.name, (Family,), {"formula_law": law, **described})

    return decorate
