"""A scipy density that is written in NumPy, on the compiled engine."""

from __future__ import annotations

from functools import lru_cache, reduce
from math import inf, nan
from operator import and_

import numpy as np
from scipy import stats

from .._cache import CACHE_SIZE
from .._domains import real
from .._expr import Expr, Trace, Value, Values
from .._law import Law, stand_ins
from .._model import Model
from .._slots import Param
from .standardised import Chart, Point, Standardised


class _ChartedLaw(Law):
    """Its slots are the coordinates of a search, and then the numbers that the chart needs."""

    def __init__(self, chart: Chart, slots: tuple[str, ...]) -> None:
        self.chart, self.name, self.domains = chart, chart.dist.name, dict.fromkeys(slots, real)
        self.pure = type(chart.dist).__module__.startswith(stats.__name__)

    def support(self, p: Values) -> tuple[Value, Value]:
        return -inf, inf

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        dist, values = self.chart.dist, self.chart.values(p)
        *shapes, loc, scale = values.values()
        z, ends = (y - loc) / scale, self.chart.support(values)
        # scipy's own check, that every shape is positive, makes arrays of them.
        is_usual = type(dist)._argcheck is getattr(stats.rv_continuous, "_argcheck", None)
        is_valid = reduce(
            and_, [shape > 0 for shape in shapes] if is_usual else [dist._argcheck(*shapes)], scale > 0
        )
        for room, is_beyond in (("below", z < ends["below"]), ("above", z > ends["above"])):
            if room in self.chart.rooms:  # only rounding can have put a value beyond such an end
                z = np.where(is_beyond, ends[room], z)
            else:
                is_valid &= ~is_beyond
        return np.where(is_valid, dist._logpdf(z, *shapes) - np.log(scale), nan)


def _has_inner_pole(chart: Chart) -> bool:
    """As for dweibull, which has a maximum between any two observations. Exact steps stay at the nearest."""
    shapes = [2.5] * (len(chart.names) - 2)
    first, last = chart.dist.support(*shapes)
    return bool(first < 0 < last and np.isinf(chart.dist.logpdf(0, *shapes)))


@lru_cache(CACHE_SIZE)
def _law(chart: Chart, slots: tuple[str, ...]) -> Law | None:
    law, trace = _ChartedLaw(chart, slots), Trace()
    y, *values = stand_ins(trace, 1 + len(slots))
    try:
        trace.id(law.logpdf_inside(y, dict(zip(slots, values, strict=True))))
    except Exception:  # the code is not ours, and may do anything with what it takes for arrays
        return None
    return None if _has_inner_pole(chart) else law


def traced_model(problem: Standardised, start: Point) -> Model | None:
    """The model of `problem.exact` in the coordinates of a point, unless scipy's formula does not trace."""
    free = {name: Param(bounds=problem.bounds.get(name, (None, None))) for name in start}
    slots = free | problem.constants
    law = None if problem.is_censored else _law(problem.chart, tuple(slots))
    return None if law is None else Model(law, slots)
