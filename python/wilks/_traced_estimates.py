"""Traces a user's function of the estimates, which may be arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import repeat
from math import prod
from typing import Any

import numpy as np

from ._errors import TraceError
from ._expr import Expr, Trace, Value
from ._shapes import Shapes, layout_of
from ._signatures import arguments_of

_MOST_NAMES_SHOWN = 12
_ARRAYS = np.ndarray, list, tuple


class TracedArray(np.ndarray[Any, np.dtype[np.object_]]):
    """An array of traced values. NumPy moves the elements about; what it computes of them is traced."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        if ufunc is np.conjugate:  # of real values, by np.var
            ufunc = np.positive
        if ufunc.signature is None:
            identity = {"identity": ufunc.identity} if ufunc.nin == 2 else {}
            ufunc = np.frompyfunc(ufunc, ufunc.nin, ufunc.nout, **identity)
        return _wrapped(getattr(ufunc, method)(*map(_plain, args), **options))

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is np.where and len(args) == 3:
            return each(np.where, *args)
        args = tuple(map(_boxed, args))
        try:
            return _wrapped(super().__array_function__(function, (np.ndarray,), args, options))
        except TypeError as error:
            if function.__module__ != "numpy.linalg":
                raise
            raise TraceError(
                f"np.linalg.{function.__name__} cannot be traced; write it out in the elements"
            ) from error


def _plain(value: Any) -> Any:
    """An array or a traced value as an array that NumPy's own loops take. Anything else stays as it is."""
    return np.asarray(value, object) if isinstance(value, np.ndarray | list | tuple | Expr) else value


def _boxed(value: Any) -> Any:
    """With traced values as arrays, since NumPy's functions pass their arguments on to others."""
    if type(value) in (list, tuple):
        return type(value)(map(_boxed, value))
    return _wrapped(_plain(value)) if type(value) is Expr else value


def _wrapped(value: Any) -> Any:
    return value.view(TracedArray) if isinstance(value, np.ndarray) and value.dtype == object else value


def each(function: Callable[..., Value], *args: Value) -> Value:
    return _wrapped(np.frompyfunc(function, len(args), 1)(*map(_plain, args)))


def is_traced_array(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.hasobject and Expr in map(type, value.flat)


def _is_array(value: Value) -> bool:
    return isinstance(value, _ARRAYS)


class EstimateTrace(Trace):
    """A graph whose parameter k is estimate k, and in which traced values broadcast against arrays."""

    def __init__(self, shapes: Shapes) -> None:
        super().__init__()
        self.shapes = shapes
        self._firsts, self.size = layout_of(shapes)

    def estimate(self, name: str) -> Value:
        first, shape = self._firsts[name], self.shapes[name]
        if not shape:
            return self.apply("parameter", index=first)
        # Element k holds ~k until it is used, so that the graph has no node for the others.
        elements = map(Expr, repeat(self), range(~first, ~(first + prod(shape)), -1))
        return _wrapped(np.fromiter(elements, object, prod(shape)).reshape(shape))

    def id(self, value: Value) -> int:
        if type(value) is Expr and value.id < 0 and value.trace is self:
            value.id = self.apply("parameter", index=~value.id).id
        return super().id(value)

    def lift(self, value: Value) -> Any:
        return each(super().lift, value) if _is_array(value) else super().lift(value)

    def apply(self, op: str, *args: Value, index: int = 0, flag: bool = False) -> Any:
        for arg in args:
            if isinstance(arg, _ARRAYS):
                return each(partial(super().apply, op, index=index, flag=flag), *args)
        return super().apply(op, *args, index=index, flag=flag)

    def as_array(self, value: Expr) -> Any:
        array = np.empty((), object)
        array[()] = value
        return array

    def asks_for(self, function: Callable[..., Value], name: str) -> bool:
        """Whether the function has an argument of this name that is no estimate."""
        return name not in self.shapes and name in arguments_of(function)

    def result(
        self,
        function: Callable[..., Value],
        label: str,
        extras: Mapping[str, Any],
        offered: tuple[str, ...] = (),
    ) -> Value:
        """What the function returns, given the estimates and any `extras`.

        For messages, `label` names it, and `offered` are the extras that it could have asked for.
        """
        try:
            args, keywords = _arguments(function, _Estimates(self), extras)
            with np.errstate(all="ignore"):
                return function(*args, **keywords)
        except _UnknownNameError as error:
            raise ValueError(
                f"{label} asks for {error.args[0]!r}, which is not a free parameter; those are: "
                f"{listed_names(self.shapes)}. Name them as arguments, or take params, a mapping"
                + "".join(f", or {name}" for name in offered)
            ) from None

    def nodes(self, result: Value) -> list[int]:
        return list(map(self.id, _flattened(result))) if _is_array(result) else [self.id(result)]

    def call(self, function: Callable[..., Value], label: str) -> list[int]:
        """The nodes of all that the function returns."""
        return self.nodes(self.result(function, label, {}))


def listed_names(shapes: Shapes) -> str:
    names = list(shapes)
    return ", ".join(names[:_MOST_NAMES_SHOWN]) + ", ..." * (len(names) > _MOST_NAMES_SHOWN) or "none"


class _UnknownNameError(KeyError):
    pass


class _Estimates(Mapping[str, Value]):
    """Makes each estimate when it is first asked for."""

    def __init__(self, trace: EstimateTrace) -> None:
        self._trace = trace
        self._made: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self._trace.shapes:
            raise _UnknownNameError(name)
        if name not in self._made:
            self._made[name] = self._trace.estimate(name)
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._trace.shapes

    def __iter__(self) -> Iterator[str]:
        return iter(self._trace.shapes)

    def __len__(self) -> int:
        return len(self._trace.shapes)


def _arguments(
    function: Callable[..., Value], estimates: _Estimates, extras: Mapping[str, Any]
) -> tuple[list[Value], dict[str, Value]]:
    args, keywords = [], {}
    parameters = arguments_of(function)
    for name, parameter in parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords.update({other: estimates[other] for other in estimates if other not in parameters})
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            if name in extras:
                value = extras[name]
            elif name in estimates or (name != "params" and parameter.default is parameter.empty):
                value = estimates[name]
            else:
                value = estimates if name == "params" else parameter.default
            if parameter.kind is parameter.KEYWORD_ONLY:
                keywords[name] = value
            else:
                args.append(value)
    return args, keywords


def _flattened(result: Value) -> Iterator[Value]:
    if _is_array(result):
        for item in result.flat if isinstance(result, np.ndarray) else result:
            yield from _flattened(item)
    else:
        yield result
