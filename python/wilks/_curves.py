"""Nonlinear predictors: a function in a slot."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

from ._evaluate import evaluate
from ._expr import Value
from ._signatures import arguments_of


class Predictor:
    """A slot whose value depends on covariates."""


class Curve(Predictor):
    """Its positional arguments name columns, and its keyword-only ones are parameters."""

    def __init__(self, function: Callable[..., Value], slot: str) -> None:
        self.function = function
        self.columns: list[str] = []
        self.defaults: dict[str, Any] = {}  # a start, a Param, or None
        for name, argument in arguments_of(function).items():
            default = None if argument.default is argument.empty else argument.default
            if argument.kind is argument.KEYWORD_ONLY:
                if isinstance(default, bool | str):  # an option of the function, which keeps its default
                    continue
                self.defaults[name] = float(default) if isinstance(default, Real) else default
            elif argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
                raise TypeError(
                    f"the function for {slot} must name its arguments, as in lambda x, *, b1, b2: ..."
                )
            elif argument.default is argument.empty:
                self.columns.append(name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Curve) and self.function is other.function

    def __hash__(self) -> int:
        return id(self.function)

    def __repr__(self) -> str:
        return f"f({', '.join(self.columns)}; {', '.join(self.defaults)})"

    def __call__(self, columns: Sequence[Value], parameters: Mapping[str, Value]) -> Value:
        """The curve on columns, traced or not, at some parameters."""
        return evaluate(
            self._formula, (), *columns, *(parameters[name] for name in self.defaults), pure=False
        )

    def _formula(self, *args: Value) -> Value:
        count = len(self.columns)
        return self.function(*args[:count], **dict(zip(self.defaults, args[count:], strict=True)))
