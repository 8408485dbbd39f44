"""A user's transformation: its arguments, and the range on which it is defined and monotone."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from itertools import product
from math import inf, nan
from typing import NamedTuple

import numpy as np

from .._columns import Array
from .._domains import real
from .._evaluate import evaluate
from .._expr import Expr, Value
from .._family import Formula
from .._law import Law, probes_in
from .base import known_support

_MAGNITUDES = np.concatenate([np.logspace(-100, -7, 94), np.logspace(-6, 9, 601), np.logspace(10, 100, 91)])
_GRID = np.concatenate([-_MAGNITUDES[::-1], [0], _MAGNITUDES])
_SPLITS = 256


class Argument(NamedTuple):
    """An end of the support that is an argument of `g`, or its negative."""

    name: str
    sign: int


class Ends(NamedTuple):
    lower: float | Argument
    upper: float | Argument

    def __call__(self, **p: Value) -> list[Value]:
        return [end.sign * p[end.name] if isinstance(end, Argument) else end for end in self]


def keyword_arguments(g: Formula) -> dict[str, float | None]:
    """The parameters of `g`, with their defaults."""
    if not callable(g):
        raise TypeError(f"g must be a function such as np.log, not {type(g).__name__}")
    example = "write it as in lambda y, *, lam: scipy.special.boxcox(y, lam)"
    if isinstance(g, np.ufunc):
        if g.nin != 1:
            raise TypeError(f"{g.__name__} takes more than y; {example}")
        return {}
    signature = inspect.signature(g)
    defaults = {
        name: None if argument.default is argument.empty else float(argument.default)
        for name, argument in signature.parameters.items()
        if argument.kind is argument.KEYWORD_ONLY
    }
    try:
        signature.bind(0, **defaults)
    except TypeError:
        raise TypeError(f"g must take y, and any parameters as keyword-only arguments; {example}") from None
    return defaults


def find_support(g: Formula, names: list[str], fixed: Mapping[str, float], inner: Law) -> Ends:
    """Tries two sets of arguments, to see which ends move with them."""
    points = [
        {name: fixed.get(name, probes_in(real, k)[which]) for k, name in enumerate(names)} for which in (0, 1)
    ]
    target = inner if points[0] == points[1] else None
    ranges = [_range(g, p, target) for p in points]

    def identify(ends: list[float]) -> float | Argument:
        if ends[0] == ends[1]:
            return ends[0]
        for name, sign in product(names, (1, -1)):
            if np.allclose(ends, [sign * p[name] for p in points], rtol=1e-14, atol=0):
                return Argument(name, sign)
        raise ValueError("the range of g moves with its arguments; pass support=, a function of them")

    return Ends(*(identify([ends[side] for ends in ranges]) for side in (0, 1)))


def _range(g: Formula, p: Mapping[str, float], target: Law | None) -> tuple[float, float]:
    """Where `g` is monotone, and has values that are possible for the target."""
    ranges = _monotone_ranges(
        lambda y: evaluate(_direction, (g, tuple(p), target), y, *p.values(), pure=False)
    )
    if not ranges:
        raise ValueError("g is constant, undefined or outside the model's support everywhere")
    if len(ranges) > 2 or (len(ranges) == 2 and ranges[1][0] != 0):
        turn = min((upper for _, upper in ranges), key=abs)
        raise ValueError(
            f"g is not monotone: it turns near {turn:.6g}; pass support=, a range on which it is"
        )
    return ranges[-1]


def _direction(g: Formula, names: tuple[str, ...], target: Law | None, y: Expr, *values: Expr) -> Value:
    """1 or -1, 0 where rounding hides the slope, and NaN where `g` is undefined."""

    def function(t: Expr) -> Expr:
        return t.trace.lift(g(t, **dict(zip(names, values, strict=True))))

    value, slope = y.trace.with_logs(function, y), y.trace.slope(function, y)
    lower, upper = (-inf, inf) if target is None else known_support(target, y, {})
    is_undefined = np.isnan(value) | (value < lower) | (value > upper)
    return np.where(is_undefined, nan, np.where(abs(slope * y) > 1e-10 * abs(value), np.sign(slope), 0))


def _monotone_ranges(direction: Callable[[Array], Array]) -> list[tuple[float, float]]:
    directions = direction(_GRID)
    points, directions = _GRID[directions != 0], directions[directions != 0]
    cuts = np.flatnonzero(np.diff(np.nan_to_num(directions))) + 1
    ranges = []
    for first, stop in zip([0, *cuts], [*cuts, len(points)], strict=True):
        if first < stop and not np.isnan(sign := directions[first]):
            lower = _edge(direction, sign, points[first], points[first - 1]) if first > 0 else -inf
            upper = _edge(direction, sign, points[stop - 1], points[stop]) if stop < len(points) else inf
            ranges.append((lower, upper))
    return ranges


def _edge(direction: Callable[[Array], Array], sign: float, inside: float, outside: float) -> float:
    """Where the direction stops being `sign`, between a point that has it and one that has not."""
    if inside * outside <= 0:
        return 0.0
    while np.nextafter(inside, outside) != outside:
        points = np.linspace(inside, outside, _SPLITS)
        lost = int(np.argmin(direction(points) * sign >= 0))
        inside, outside = points[lost - 1], points[lost]
    return min(float(inside), float(outside), key=lambda point: len(repr(point)))
