"""How far a fitted distribution is from the empirical one."""

from __future__ import annotations

from functools import lru_cache
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _core
from ._blueprint import Blueprint
from ._cache import CACHE_SIZE
from ._expr import Value
from ._law import only_where

if TYPE_CHECKING:
    from ._row_source import RowSource


class Distances(NamedTuple):
    """A value for each of Kolmogorov-Smirnov, Anderson-Darling and Cramér-von Mises."""

    ks: float
    ad: float
    cvm: float


def distances(source: RowSource) -> Distances:
    """Through each row's probability transform, which is uniform whatever its predictors and its window."""
    transform = _transform(source.problem.blueprint, tuple(source.estimate.limits))
    return Distances(*_core.resampling.distances(source.subject(), source.estimate, transform))


def transforms(blueprint: Blueprint) -> list[tuple[tuple[int, ...], _core.resampling.Transform]]:
    """Those of the model and of all its limits, each with the way to it."""
    return [(path, _transform(blueprint, path)) for path in blueprint.limit_paths()]


@lru_cache(CACHE_SIZE)
def _transform(blueprint: Blueprint, path: tuple[int, ...]) -> _core.resampling.Transform:
    shared = blueprint.limit_at(list(path))
    own = Blueprint(shared.structure)  # other threads may be reading the graph of the shared one
    law, (lower, upper) = own.law, map(own.trace.lift, own.observation.interval)
    outputs = _columns(own, upper)
    if law.discrete or law.has_atom or own.structure.scheme.form != "exact":
        just_below = (
            upper - 1 if law.discrete else np.where(law.has_atom & (upper == 0), -(2.0**-1022), upper)
        )
        outputs += _columns(own, np.where(lower == upper, just_below, lower))
    return _core.resampling.Transform(shared.estimator, own.trace.graph, list(map(own.trace.id, outputs)))


def _columns(blueprint: Blueprint, y: Value) -> list[Value]:
    """The share of the window that lies up to y, its log, and the log of the rest."""
    law, p = blueprint.law, blueprint.values
    lower, upper = (None if end is None else end.leaf(y.trace) for end in blueprint.structure.scheme.window)
    is_first, is_last = y <= (-inf if lower is None else lower), y >= (inf if upper is None else upper)
    inside = only_where(~(is_first | is_last), y)
    whole = law.log_within((lower, upper), p)
    below = np.where(is_first, -inf, np.where(is_last, 0, law.log_within((lower, inside), p) - whole))
    above = np.where(is_first, 0, np.where(is_last, -inf, law.log_within((inside, upper), p) - whole))
    return [np.exp(below), below, above]
