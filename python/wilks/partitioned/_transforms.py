"""What formulaic's stateful transforms would learn from all rows, from sums and quantiles on the workers.

Each takes the table of its first argument, the text of its call and then the transform's other arguments.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import floor, nan
from typing import Any, NoReturn, TypeAlias

import numpy as np
from formulaic.transforms import TRANSFORMS

from .._errors import DataError
from .._expr import Expr, Trace, Value
from ._table import RemoteTable

State: TypeAlias = dict[str, Any]


def refuse_transform(text: str, reason: str) -> NoReturn:
    raise DataError(
        f"{text} cannot be evaluated by partitions, since {reason}; compute the column beforehand"
    )


def _summarise(table: RemoteTable, formula: Callable[[Expr], list[Value]]) -> list[float]:
    trace = Trace()
    with trace.summaries():
        return table.summarise(trace, formula(trace.apply("column", index=0)))


def _scale(table: RemoteTable, text: str, center: Any = True, scale: Any = True, ddof: float = 1) -> State:
    def moments(x: Expr) -> list[Value]:
        middle = x.mean() if center is True else float(center)
        return [
            middle,
            np.sqrt(((x - middle) ** 2).sum() / (x.trace.lift(1).sum() - ddof)) if scale is True else 1,
        ]

    middle, spread = _summarise(table, moments)
    return {"ddof": ddof, "center": middle, "scale": spread if isinstance(scale, bool) else scale}


def _standardize(
    table: RemoteTable, text: str, center: Any = True, rescale: Any = True, ddof: float = 0
) -> State:
    return _scale(table, text, center, rescale, ddof)


def _poly(table: RemoteTable, text: str, degree: int = 1, raw: bool = False) -> State:
    """The coefficients of the three-term recurrence of orthogonal polynomials."""
    if raw:
        return {"raw": True}

    def recurrence(x: Expr) -> list[Value]:
        before, now = x.trace.lift(0), x.trace.lift(1)
        centres, norms = [], [now.sum()]
        for k in range(degree):
            centres.append((x * now**2).sum() / norms[k])
            before, now = now, (x - centres[k]) * now - (norms[k] / norms[k - 1] * before if k else 0)
            norms.append((now**2).sum())
        return [*centres, *norms]

    values = _summarise(table, recurrence)
    return {"alpha": dict(enumerate(values[:degree])), "norms2": dict(enumerate(values[degree:]))}


def _bounds(table: RemoteTable, lower: float | None, upper: float | None) -> State:
    ends = _summarise(
        table, lambda x: [x.min() if lower is None else lower, x.max() if upper is None else upper]
    )
    return dict(zip(("lower_bound", "upper_bound"), ends, strict=True))


def _inner_quantiles(table: RemoteTable, count: int, lower: float, upper: float) -> list[float]:
    """Evenly spaced ones of the values between two ends, interpolated as NumPy does."""
    (rows,) = _summarise(table, lambda x: [((x >= lower) & (x <= upper)).sum()])
    places = np.linspace(0, 1, count + 2)[1:-1] * (rows - 1)
    ranks = [min(floor(place) + step, rows - 1) for place in places for step in (0, 1)]

    def order_statistics(x: Expr) -> list[Value]:
        inside = x.trace.lift(np.where((x >= lower) & (x <= upper), x, nan))
        return [inside.quantile((rank + 0.5) / rows) for rank in ranks]

    below, above = np.reshape(_summarise(table, order_statistics), (-1, 2)).T
    return list(below + (above - below) * (places % 1))


def _basis_spline(
    table: RemoteTable,
    text: str,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    extrapolation: str = "raise",
) -> State:
    state = _bounds(table, lower_bound, upper_bound)
    if df and knots is None and (count := df - degree - include_intercept) > 0:
        ends = (-np.inf, np.inf) if extrapolation == "extend" else state.values()
        knots = _inner_quantiles(table, count, *ends)
        TRANSFORMS["bs"](list(state.values()), knots=knots, degree=degree, _state=state)
    return state


def _cubic_spline(
    table: RemoteTable,
    text: str,
    df: int | None = None,
    knots: Any = None,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    constraints: Any = None,
    **_: Any,
) -> State:
    if knots is None or isinstance(constraints, str):
        raise DataError(
            f"{text} cannot be evaluated by partitions, since it needs all distinct values for its knots, or "
            "all rows for its constraint; give it knots= and no constraint, or use bs()"
        )
    return _bounds(table, lower_bound, upper_bound)


LEARNERS: dict[str, Callable[..., State]] = {
    "center": partial(_scale, scale=False),
    "scale": _scale,
    "standardize": _standardize,
    "poly": _poly,
    "bs": _basis_spline,
    **dict.fromkeys(("cc", "cr", "cs"), _cubic_spline),
}
