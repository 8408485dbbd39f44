"""Formulas on arrays: traced, compiled and run by the core."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import lru_cache

import numpy as np

from . import _core
from ._cache import CACHE_SIZE, cached
from ._columns import as_numbers
from ._expr import Expr, Trace, Value


def evaluate(formula: Callable[..., Value], fixed: tuple[Hashable, ...], *args: Value, pure: bool) -> Value:
    """``formula(*fixed, *args)`` for arguments that broadcast, or that are being traced themselves.

    A `pure` formula captures nothing that could change, so that it need not be traced again.
    """
    for arg in args:
        if type(arg) is Expr:
            return formula(*fixed, *map(arg.trace.lift, args))
    arrays = [as_numbers(arg, "the argument") for arg in args]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    by_row = tuple(array.size != 1 for array in arrays)
    columns = [np.broadcast_to(array, shape).reshape(-1) for array in arrays if array.size != 1]
    settings = [float(array.item()) for array in arrays if array.size == 1]
    function = (_compile_once if pure else _compile)(formula, fixed, by_row)
    return function(columns or [np.zeros(1)], settings).reshape(shape)[()]


def _compile(
    formula: Callable[..., Value], fixed: tuple[Hashable, ...], by_row: tuple[bool, ...]
) -> _core.Function:
    trace = Trace()
    args = [
        trace.apply("column" if is_column else "setting", index=by_row[:k].count(is_column))
        for k, is_column in enumerate(by_row)
    ]
    output = trace.id(formula(*fixed, *args))
    return cached(
        ("function", trace.graph.fingerprint(), output),
        lambda: _core.Function(trace.graph, output, max(1, sum(by_row))),
    )


_compile_once = lru_cache(CACHE_SIZE)(_compile)
