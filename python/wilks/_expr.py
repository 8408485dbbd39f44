"""Traced values: NumPy code that is run on them builds an expression graph in the core."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from math import inf
from numbers import Real
from typing import Any, NoReturn, TypeAlias

import numpy as np

from . import _core
from ._errors import TraceError

# An Expr or a number. NumPy's stubs cannot say that its functions take and return an Expr.
Value: TypeAlias = Any
Values: TypeAlias = Mapping[str, Value]

# NumPy's and scipy.special's functions by name, on traced values. Filled by _numpy_rules.
RULES: dict[str, Callable[..., Value]] = {}

_NUMBERS = float, int, np.bool_, Real  # the slowest test last
_UNIT_FREE_ARGUMENT = {"power": 1, "gammaln": 0}


class Trace:
    """One graph under construction."""

    # Whether probabilities run on smoothly between the whole numbers, as long sums over them need.
    is_between_integers = False

    def __init__(self) -> None:
        self.graph = _core.Graph()
        self.level = 0  # the integrals and roots around what is being traced
        self._may_summarise = False
        self.subset: Expr | None = None
        self._unit_free: list[Value] = []

    def id(self, value: Value) -> int:
        if type(value) is Expr:
            if value.trace is not self:
                raise TraceError("a formula kept a traced value from an earlier call; compute it afresh")
            return value.id
        if isinstance(value, _NUMBERS):
            return self.graph.constant(float(value))
        if isinstance(value, np.ndarray) and value.size == 1:
            return self.id(value.item())
        if isinstance(value, np.ndarray | list | tuple) or hasattr(value, "to_numpy"):
            raise TraceError(
                "a formula sees one row at a time and cannot use an array; add an argument for it "
                "and fill that slot with the array, or pass the array to expect after the function"
            )
        raise TraceError(f"a formula must compute and return real numbers, not {type(value).__name__}")

    def lift(self, value: Value) -> Expr:
        return Expr(self, self.id(value))

    def apply(self, op: str, *args: Value, index: int = 0, flag: bool = False) -> Expr:
        if op in _UNIT_FREE_ARGUMENT:
            self._unit_free.append(args[_UNIT_FREE_ARGUMENT[op]])
        return Expr(self, self.graph.make(_core.OPS[op], tuple(map(self.id, args)), index, flag))

    def as_array(self, value: Expr) -> Any:
        raise TraceError(
            "a traced value cannot become an array, as in np.asarray or scipy.stats; write the formula with "
            "the functions of NumPy and scipy.special, or call a distribution such as "
            "wk.Normal(mu, 1).logpdf(y)"
        )

    def number(self, value: Value) -> float | None:
        """The value if it is a constant."""
        return self.graph.number(self.id(value))

    def shapes_among(self, parameters: Mapping[str, Expr]) -> set[str]:
        """Those that alone make up an exponent or the like, and so cannot be in the data's units."""
        shapes: set[str] = set()
        for value in self._unit_free:
            if type(value) is Expr and value.on_parameters and not value.on_rows:
                moving = [
                    name for name, leaf in parameters.items() if self.number(value.derivative(leaf)) != 0
                ]
                shapes.update(moving if len(moving) == 1 else ())
        return shapes

    @contextmanager
    def summaries(self) -> Iterator[None]:
        """Allows means, quantiles and extremes, which a density must not use."""
        before, self._may_summarise = self._may_summarise, True
        try:
            yield
        finally:
            self._may_summarise = before

    @contextmanager
    def among(self, rows: Value) -> Iterator[None]:
        """Keeps summaries to the rows that meet a condition, so that a starting rule can see a part."""
        before = self.subset
        self.subset = self.lift(rows if before is None else before & rows)
        try:
            yield
        finally:
            self.subset = before

    def check_summary(self, name: str) -> None:
        if not self._may_summarise:
            raise TraceError(
                f"a formula gives the value for one row, so it cannot take a {name} over rows; "
                "leave that out: wilks sums the log-density itself"
            )

    @contextmanager
    def variable(self, positive: bool = False) -> Iterator[Expr]:
        """A variable to integrate or solve over."""
        self.level += 1
        try:
            yield self.apply("variable", index=self.level - 1, flag=positive)
        finally:
            self.level -= 1

    def slope(self, function: Callable[[Expr], Value], at: Value) -> Expr:
        """The derivative of a function at any point."""
        with self.variable() as t:
            slope = self.lift(function(t)).derivative(t)
        return Expr(self, self.graph.substitute(slope.id, self.level, self.id(at)))

    def with_logs(self, function: Callable[[Expr], Value], at: Expr) -> Expr:
        """A function's value, by the stabler forms that powers have wherever the argument is positive."""
        with self.variable(positive=True) as t:
            stable = self.lift(function(t))
        stable, plain = (
            Expr(self, self.graph.substitute(stable.id, self.level, at.id)),
            self.lift(function(at)),
        )
        return plain if stable.id == plain.id else self.lift(np.where(at > 0, stable, plain))

    def integral(
        self, lower: Value, upper: Value, discrete: bool, *functions: Callable[[Expr], Value]
    ) -> Expr:
        """On (lower, upper]: for a log-density, its log mass; for that and a factor, the factor's mean."""
        with self.variable() as t:
            body = [function(t) for function in functions]
        op = "log_mass" if len(body) == 1 else "expectation"
        return self.apply(op, lower, upper, *body, index=self.level, flag=discrete)

    def root(
        self, increasing: Callable[[Expr], Value], lower: Value, upper: Value, guess: Value, discrete: bool
    ) -> Expr:
        """The least point of [lower, upper] at which a function has reached zero."""
        with self.variable() as t:
            h = self.lift(increasing(t))
        slope = 0 if discrete else h.derivative(t)
        return self.apply("root", lower, upper, guess, h, slope, index=self.level, flag=discrete)


def apply(op: str, *args: Value, index: int = 0) -> Expr:
    """An operation of the core, on arguments of which at least one is traced."""
    return next(arg for arg in args if type(arg) is Expr).trace.apply(op, *args, index=index)


def _binary(op: str, swap: bool = False) -> Callable[[Expr, Value], Expr]:
    if swap:
        return lambda self, other: self.trace.apply(op, other, self)
    return lambda self, other: self.trace.apply(op, self, other)


def _by_rule(name: str, swap: bool = False) -> Callable[..., Expr]:
    def method(self: Expr, *others: Value) -> Expr:
        args = [self, *map(self.trace.lift, others)]
        return self.trace.lift(RULES[name](*(reversed(args) if swap else args)))

    return method


def _refuse(message: str) -> Callable[..., NoReturn]:
    def method(*args: object, **kwargs: object) -> NoReturn:
        raise TraceError(message)

    return method


_NOT_AN_ARRAY = (
    "a traced value stands for one row and is not an array; instead of indexing, looping or masks, "
    "write np.where(condition, a, b)"
)


class Expr:
    """A value that is known only as a formula."""

    __slots__ = ("id", "trace")

    def __init__(self, trace: Trace, id: int) -> None:
        self.trace = trace
        self.id = id

    def __repr__(self) -> str:
        return f"<traced value {self.id}>"

    @property
    def on_rows(self) -> bool:
        return self.trace.graph.on_rows(self.id)

    @property
    def on_parameters(self) -> bool:
        return self.trace.graph.on_parameters(self.id)

    def derivative(self, by: Expr) -> Expr:
        """The derivative by a leaf: a parameter, a column or a variable."""
        return Expr(self.trace, self.trace.graph.derivative(self.id, by.id))

    __add__, __radd__ = _binary("add"), _binary("add", swap=True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", swap=True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", swap=True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", swap=True)
    __pow__, __rpow__ = _binary("power"), _binary("power", swap=True)
    __mod__, __rmod__ = _by_rule("remainder"), _by_rule("remainder", swap=True)
    __floordiv__, __rfloordiv__ = _by_rule("floor_divide"), _by_rule("floor_divide", swap=True)
    __lt__, __gt__ = _binary("less"), _binary("less", swap=True)
    __le__, __ge__ = _binary("less_equal"), _binary("less_equal", swap=True)
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]
    __and__ = __rand__ = _by_rule("bitwise_and")
    __or__ = __ror__ = _by_rule("bitwise_or")
    __xor__ = __rxor__ = _by_rule("bitwise_xor")
    __neg__, __pos__ = _by_rule("negative"), _by_rule("positive")
    __abs__, __invert__ = _by_rule("absolute"), _by_rule("logical_not")

    def clip(self, min: Value = None, max: Value = None) -> Value:
        return RULES["clip"](self, min, max)

    def astype(self, dtype: Any) -> Value:
        kind = np.dtype(dtype).kind
        return self != 0 if kind == "b" else np.trunc(self) if kind in "iu" else self

    __bool__ = _refuse(
        "Python's if, and, or, not, min, max and a < b < c need a value that is not known while a formula "
        "is traced; write np.where(condition, a, b), &, |, ~, np.minimum or np.maximum. "
        "In place of scipy.stats, which branches so, call a distribution such as wk.Normal(0, 1).pdf(z)"
    )
    __float__ = __int__ = __index__ = __round__ = _refuse(
        "a traced value is not a Python number; instead of the math module, float() or int(), "
        "use the functions of NumPy and scipy.special"
    )
    __len__ = __iter__ = __getitem__ = __setitem__ = _refuse(_NOT_AN_ARRAY)
    shape = size = property(_refuse(_NOT_AN_ARRAY))

    def __array__(self, *args: object, **options: object) -> Any:
        return self.trace.as_array(self)

    def __getattr__(self, name: str) -> Callable[..., Value]:
        """On an array of objects, NumPy computes exp(x) as x.exp(), and so on."""
        if name not in RULES:
            raise AttributeError(f"a traced value has no attribute {name!r}")
        return partial(RULES[name], self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Value, **options: object) -> Value:
        if method != "__call__" or options:
            raise TraceError(f"only a plain call of {ufunc.__name__} can be traced, without out= or where=")
        return self._rule(ufunc.__name__)(*map(self.trace.lift, args))

    def __array_function__(
        self,
        function: Callable[..., object],
        types: tuple[type, ...],
        args: tuple[Value, ...],
        options: dict[str, Value],
    ) -> Value:
        if function.__name__ not in RULES and set(types) - {Expr, np.ndarray}:
            return NotImplemented  # an array of traced values knows it
        return self._rule(function.__name__)(*args, **options)

    @staticmethod
    def _rule(name: str) -> Callable[..., Value]:
        if name not in RULES:
            raise TraceError(
                f"{name} cannot be traced; write it with np.where and the elementwise functions that can: "
                + ", ".join(sorted(known for known in RULES if not known.startswith("_")))
            )
        return RULES[name]

    def _summary(self, op: str, elsewhere: Value, *args: Value) -> Expr:
        """`elsewhere` stands in for the rows outside the trace's subset."""
        self.trace.check_summary(op)
        rows = self.trace.subset
        return self.trace.apply(op, self if rows is None else np.where(rows, self, elsewhere), *args)

    def sum(self, axis: int | None = None) -> Expr:
        return self._summary("sum", 0)

    def min(self) -> Expr:
        return self._summary("min", inf)

    def max(self) -> Expr:
        return self._summary("max", -inf)

    def quantile(self, probability: Value) -> Expr:
        if (rows := self.trace.subset) is None:
            return self._summary("quantile", None, probability)
        return self._summary(
            "quantile", self.max(), probability * Expr(self.trace, self.trace.graph.mean(rows.id))
        )

    def median(self) -> Expr:
        return self.quantile(0.5)

    def mean(self) -> Expr:
        self.trace.check_summary("mean")
        if self.trace.subset is not None and self.on_rows:
            return self.sum() / self.trace.lift(1).sum()
        return Expr(self.trace, self.trace.graph.mean(self.id))

    def std(self) -> Expr:
        self.trace.check_summary("standard deviation")
        if self.trace.subset is not None:
            unit = np.where(self.max() > self.min(), self.max() - self.min(), 1)
            return self.trace.lift(unit * np.sqrt((((self - self.mean()) / unit) ** 2).mean()))
        return Expr(self.trace, self.trace.graph.standard_deviation(self.id))

    def var(self) -> Expr:
        return self.std() ** 2
