"""How far a fitted distribution is from the empirical one."""

from __future__ import annotations

from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from ._columns import Array
from ._model import Model
from ._problem import Problem
from ._schemes import Known
from .special import log1mexp


class Distances(NamedTuple):
    """Kolmogorov-Smirnov, Anderson-Darling and Cramér-von Mises; NaN where one does not apply."""

    ks: float = nan
    ad: float = nan
    cvm: float = nan


def distances(problem: Problem, dist: Model) -> Distances:
    """Through each row's probability transform, which is uniform whatever its predictors and its window."""
    scheme = problem.blueprint.structure.scheme
    if scheme.form != "exact" or dist.law.has_atom:
        return Distances()
    y = problem.arrays[0].astype(float, copy=False)
    window = [_value(problem, end) for end in scheme.window]
    weights = problem.arrays[problem.weights] if problem.weights >= 0 else np.ones(len(y))
    rows = np.flatnonzero((weights > 0) & ~np.any([array != array for array in problem.arrays], axis=0))
    if dist.law.discrete and any(np.ndim(value) for value in [*dist.slots.values(), *window]):
        return Distances()

    with np.errstate(all="ignore"):
        log_below, log_above = _log_tails(dist, y, *window)
        rows = rows[np.argsort(y[rows] if dist.law.discrete else (log_below - log_above)[rows])]
        log_below, log_above, counts = log_below[rows], log_above[rows], weights[rows].astype(float)
        share = np.exp(log_below)
        share_before = np.exp(_log_tails(dist, y[rows] - 1, *window)[0]) if dist.law.discrete else share
    through = np.cumsum(counts)
    n, middle = through[-1], through - counts / 2
    ks = float(max((through / n - share).max(), (share_before - (through - counts) / n).max()))
    if dist.law.discrete:
        return Distances(ks)
    ad = -n - 2 / n * np.sum(counts * (middle * log_below + (n - middle) * log_above))
    cvm = np.sum(counts * ((share - middle / n) ** 2 + (counts / n) ** 2 / 12))
    return Distances(ks, float(ad), float(cvm))


def _value(problem: Problem, known: Known | None) -> Any:
    if known is None:
        return None
    return (problem.arrays if known.op == "column" else problem.settings)[known.position]


def _log_tails(dist: Model, y: Array, lower: Any, upper: Any) -> tuple[Array, Array]:
    """The logs of the shares of the window (lower, upper] that lie up to y, and above it."""
    if lower is None and upper is None:
        return dist.logcdf(y), dist.logsf(y)
    below = _log_between(dist, -inf if lower is None else lower, y)
    above = _log_between(dist, y, inf if upper is None else upper)
    whole = np.logaddexp(below, above)
    return below - whole, above - whole


def _log_between(dist: Model, lower: Any, upper: Any) -> Array:
    is_high = dist.cdf(lower) > 0.5
    outer = np.where(is_high, dist.logsf(lower), dist.logcdf(upper))
    inner = np.where(is_high, dist.logsf(upper), dist.logcdf(lower))
    return np.where(inner < outer, outer + log1mexp(np.minimum(inner - outer, 0)), -inf)
