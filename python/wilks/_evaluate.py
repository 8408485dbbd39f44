"""Formulas on arrays: traced, compiled and run by the core."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np

from . import _core
from ._cache import CACHE_SIZE, cached
from ._columns import Array, as_numbers
from ._expr import Expr, Trace, Value
from ._traced_estimates import each, is_traced_array
from ._variates import Variates


def evaluate(formula: Callable[..., Value], fixed: tuple[Hashable, ...], *args: Value, pure: bool) -> Value:
    """``formula(*fixed, *args)`` for arguments that broadcast, or that are being traced themselves.

    A `pure` formula captures nothing that could change, so that it need not be traced again.
    """
    if any(map(is_traced_array, args)):
        return each(lambda *row: evaluate(formula, fixed, *row, pure=pure), *args)
    for arg in args:
        if type(arg) is Expr:
            return formula(*fixed, *map(arg.trace.lift, args))
    arrays = [arg if type(arg) is float else as_numbers(arg, "the argument") for arg in args]
    shape = shape_of(arrays)
    by_row, columns, settings = _split(arrays, shape)
    function = (_compile_once if pure else _compile)(formula, fixed, by_row)
    return function(columns or [np.zeros(1)], settings).reshape(shape)[()]


def sampler(
    formula: Callable[..., Value],
    fixed: tuple[Hashable, ...],
    args: Sequence[Value],
    shape: tuple[int, ...],
    pure: bool,
) -> tuple[_core.resampling.Sampler, tuple[Array, ...], list[float]]:
    """``formula(*fixed, variates, *args)`` compiled, with its columns and settings for values of a shape."""
    arrays = [arg if type(arg) is float else as_numbers(arg, "the argument") for arg in args]
    by_row, columns, settings = _split(arrays, shape)
    return (
        (_compile_random_once if pure else _compile_random)(formula, fixed, by_row),
        tuple(columns),
        settings,
    )


def shape_of(values: Sequence[Value]) -> tuple[int, ...]:
    """That to which numbers and arrays broadcast."""
    shapes = {np.shape(value) for value in values if type(value) is not float}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes) if shapes else ()


def _split(arrays: list[Value], shape: tuple[int, ...]) -> tuple[tuple[bool, ...], list[Array], list[float]]:
    """Which arguments differ by row, those as columns, and the others as settings."""
    by_row, columns, settings = [], [], []
    for array in arrays:
        by_row.append(type(array) is not float and array.size != 1)
        if by_row[-1]:
            columns.append((array if array.shape == shape else np.broadcast_to(array, shape)).reshape(-1))
        else:
            settings.append(array if type(array) is float else float(array.item()))
    return tuple(by_row), columns, settings


def _leaves(trace: Trace, by_row: tuple[bool, ...]) -> list[Expr]:
    return [
        trace.apply("column" if is_column else "setting", index=by_row[:k].count(is_column))
        for k, is_column in enumerate(by_row)
    ]


def _compile(
    formula: Callable[..., Value], fixed: tuple[Hashable, ...], by_row: tuple[bool, ...]
) -> _core.Function:
    trace = Trace()
    output = trace.id(formula(*fixed, *_leaves(trace, by_row)))
    return cached(
        ("function", trace.graph.fingerprint(), output),
        lambda: _core.Function(trace.graph, output, max(1, sum(by_row))),
    )


def _compile_random(
    formula: Callable[..., Value], fixed: tuple[Hashable, ...], by_row: tuple[bool, ...]
) -> _core.resampling.Sampler:
    trace = Trace()
    variates = Variates(trace, sum(by_row))
    output = trace.id(formula(*fixed, variates, *_leaves(trace, by_row)))
    return cached(
        ("sampler", trace.graph.fingerprint(), repr(variates.draws), output),
        lambda: _core.resampling.Sampler(trace.graph, sum(by_row), variates.draws, output),
    )


_compile_once = lru_cache(CACHE_SIZE)(_compile)
_compile_random_once = lru_cache(CACHE_SIZE)(_compile_random)
