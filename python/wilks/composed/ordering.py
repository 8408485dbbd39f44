"""Sorts the like components of a mixture, whether their parameters are numbers or traced values."""

from __future__ import annotations

from itertools import combinations
from math import inf, isfinite

import numpy as np

from .._core.service import OPERATIONS, nodes
from .._expr import Trace, Value, Values
from .._law import Law, only_where, stand_ins
from .base import compute, trace_of


def centre(law: Law, p: Values) -> Value:
    """The mean, or the median if there is none. A component that has vanished comes last."""
    return compute(_centre, law, p)


def _centre(law: Law, p: Values) -> Value:
    mean: Value = trace_of(p).lift(law.mean(p))
    if _may_lack_mean(law):
        median = law.quantile_inside(only_where(~np.isfinite(mean), 0.5), p, upper=False)
        mean = np.where(np.isfinite(mean), mean, median)
    return np.where(np.isnan(mean), inf, mean)


def _may_lack_mean(law: Law) -> bool:
    """Whether it is an integral, or can be a constant that is no number. Else no median is worth its root."""
    trace = Trace()
    mean = law.mean(dict(zip(law.domains, stand_ins(trace, len(law.domains)), strict=True)))
    return any(
        OPERATIONS[op][0] == "binder" or not isfinite(trace.graph.number(node) or 0)
        for node, op, *_ in nodes(trace.graph, [trace.id(mean)])
    )


def ranks_of(keys: list[list[Value]]) -> list[Value]:
    """The place of each list of keys in their dictionary order; equal ones stay as they are."""
    ranks: list[Value] = list(range(len(keys)))
    for i, j in combinations(range(len(keys)), 2):
        swapped: Value = 0
        for earlier, later in reversed(list(zip(keys[i], keys[j], strict=True))):
            swapped = np.where(earlier == later, swapped, 1 * (later < earlier))
        ranks[i], ranks[j] = ranks[i] + swapped, ranks[j] - swapped
    return ranks


def permuted(values: Values, names: list[str], ranks: list[Value]) -> Values:
    """The named values, each moved to the name at its rank."""
    choices = [values[name] for name in names]
    moved = (np.select([rank == place for rank in ranks], choices) for place in range(len(names)))
    return {
        name: float(value) if isinstance(value, np.ndarray) and value.ndim == 0 else value
        for name, value in zip(names, moved, strict=True)
    }
