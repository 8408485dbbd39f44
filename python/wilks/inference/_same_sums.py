"""Whether two fits have the same observations, judged by sums, since one has no rows here to compare."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._expr import Expr, Trace
from .._row_source import RowSource
from .._schemes import Known

if TYPE_CHECKING:
    from .._result import Fit


def difference_of_sums(first: Fit, second: Fit) -> str | None:
    ours, theirs = _digests(first.source), _digests(second.source)
    if any(name.startswith("values") for name in ours.keys() ^ theirs.keys()):
        return "they have other columns"
    for name in (name for name in ours if name in theirs):
        finite, mean, deviation = np.abs(ours[name] - theirs[name])
        # Beside a large offset, the mean itself is rounded.
        tolerance = 1e-9 * ours[name][2] + 1e-14 * abs(ours[name][1])
        if finite > 1e-12 or max(mean, deviation) > tolerance:
            return f"their {name} differ"
    return None


def _digests(source: Any) -> dict[str, Any]:
    """For each part of an observation: the share of its values that are finite, their mean and deviation."""
    table: tuple[Any, ...]
    if isinstance(source, RowSource):
        problem, blueprint = source.problem, source.problem.blueprint
        trace, table = blueprint.trace, (problem.arrays, problem.settings, problem.weights, problem.omit)
        parts = dict(zip(("values", "censoring limits"), blueprint.observation.interval, strict=True))
        for name, end in zip(("lower", "upper"), blueprint.structure.scheme.window, strict=True):
            parts[f"{name} ends of truncation"] = inf if end is None else end.leaf(trace)
        for name, filling in blueprint.fillings.items():
            if isinstance(filling, Known) and blueprint.law.domains[name].known:
                parts[name] = filling.leaf(trace)
    else:
        rows, trace = source.rows, Trace()
        given = [*rows.columns, rows.weights] if rows.weights else rows.columns
        columns = rows.table if source.rounds else tuple(column.values for column in given)
        table = columns, (), len(rows.columns) if rows.weights else -1, rows.nan_policy == "omit"
        parts = {f"values in column {j}": trace.apply("column", index=j) for j in range(len(rows.columns))}
    with trace.summaries():
        ids = [trace.id(one) for part in parts.values() for one in _moments(trace.lift(part))]
    values = _core.partitioned.summarise(trace.graph, ids, *table)
    return dict(zip(parts, np.reshape(values, (-1, 3)), strict=True))


def _moments(part: Expr) -> list[Expr]:
    is_finite = part.trace.lift(np.isfinite(part))
    values = part.trace.lift(np.where(is_finite, part, 0))
    return [is_finite.mean(), values.mean(), values.std()]
