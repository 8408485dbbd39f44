"""Where the smaller of two fitted models lies within the larger."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import inf, isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from .._blueprint import Blueprint
from .._core import hypotheses as core
from .._errors import EstimationError
from .._law import Law
from .._row_source import RowSource
from ..composed.base import Modifier
from ..composed.mixture_law import MixtureLaw
from ..composed.zero_inflated import ZeroInflatedLaw
from ..multivariate._source import MultivariateSource
from ._likelihood_ratio import is_above
from ._null import Null
from ._restriction import MEANINGLESS, SEVERAL_EDGES, SHARP_END, Restriction
from ._row_restriction import restriction_of
from ._sharp_ends import pins_sharp_end
from ._space import irregular_names

if TYPE_CHECKING:
    from .._result import Fit

_MOST_TRIALS = 4  # searches for a smaller model that has other names
_WITHIN = {"Exponential": "Weibull", "Rayleigh": "Weibull"}  # a family that may be a limit in their place


def placement(small: Fit, large: Fit, df: int) -> tuple[int, str | None]:
    """On how many edges of the larger model the smaller lies, and why else there may be no chi-square."""
    null = _as_null(small, large)
    edges, obstacle = 0 if null.space.has_cells else null.edges, None
    if isinstance(small.source, RowSource) and isinstance(large.source, RowSource):
        inner, outer = small.source.problem.blueprint, large.source.problem.blueprint
        steps = list(_steps(inner, outer, large, df))
        edges += sum(step is None for step in steps)
        obstacle = next(filter(None, steps), None)
        if len(irregular_names(outer)) > len(irregular_names(inner)):
            obstacle = "a further parameter sets an end of the support, or takes only some values"
        elif pins_sharp_end(null):
            obstacle = SHARP_END
    elif (
        "df" in large.source.shapes
        and isinstance(large.source, MultivariateSource)
        and isinstance(small.source, MultivariateSource)
    ):
        edges += "df" not in small.source.model.slots
    if edges and small.status == "boundary" and not null.space.has_cells:
        on_edge = Null(small, ()).space.on_edge(small.estimate.estimates).sum()
        if on_edge > sum(null.space.name_of(k) in small.source.shapes for k in null.forced):
            obstacle = obstacle or SEVERAL_EDGES
    if not edges and not obstacle and null.rank < df and (under := _by_trial(small, null)):
        return under.edges, under.obstacle_at(under.best)
    return edges, obstacle


def _by_trial(small: Fit, null: Null) -> Restriction | None:
    """A null that has the smaller fit's maximum, among those that would have no plain chi-square.

    Names do not show that the exponential is a Weibull on its bound, or a constant a curve without amplitude.
    """
    space, blueprint = null.space, null.space.blueprint
    known = {space.name_of(k): value for k, value in null.stated.items()}
    if space.kinds or any(map(space.shapes.get, known)):
        return None
    bounds, zeros = list[dict[str, float]](), list[dict[str, float]]()
    for name, k in space.firsts.items():
        if name in small.source.shapes or name in known or space.shapes[name] or ":" in name:
            continue
        domain = blueprint and blueprint.law.domains.get(name)
        natural = (domain.lower, domain.upper) if domain else ()
        bounds += [
            {name: end} for end in (space.lows[k], space.highs[k]) if isfinite(end) and end not in natural
        ]
        if not domain and space.lows[k] < 0 < space.highs[k]:
            zeros.append({name: 0.0})
    singles = _constraints_as_bounds(null) + bounds + zeros
    together = {name: value for one in reversed(singles) for name, value in one.items()}
    for values in singles[:_MOST_TRIALS] + [together] * (len(together) > 1):
        with suppress(ValueError, ArithmeticError, EstimationError):
            under = restriction_of(null.fit, [known | values])
            if (
                (best := under.best)
                and not is_above(best.estimate.value, small)
                and not is_above(small.estimate.value, best)
            ):
                return under
    return None


def _constraints_as_bounds(null: Null) -> list[dict[str, float]]:
    """The values at which those of the fit's inequalities bind that have one parameter each."""
    if null.own is None or any(null.space.shapes.values()):
        return []
    heights, slopes = core.linearise(null.own, null.point)
    is_bound = np.logical_and(core.describe(null.own)[1], np.count_nonzero(slopes, axis=1) == 1)
    return [
        {null.space.name_of(k): null.point[k] - heights[j] / slopes[j, k]}
        for j, k in np.argwhere(is_bound[:, None] & (slopes != 0)).tolist()
    ]


def _as_null(small: Fit, large: Fit) -> Null:
    """What the smaller fit says of the larger's estimates, as far as their names agree."""
    shapes, inner, outer = large.source.shapes, small.source.model, large.source.model
    if list(small.source.shapes.items()) == list(shapes.items()):
        return Null(large, (), core.constraints_of(small.source.procedure))
    values = {}
    if inner is not None and outer is not None and _family(inner) == _family(outer):
        has_constraints = core.constraints_of(large.source.procedure) is not None
        for name in shapes.keys() - small.source.shapes.keys():
            slot, is_coefficient, term = name.partition(":")
            if is_coefficient:
                # The names of a matrix's columns do not tell which one has gone, and so which constraint.
                is_named = outer.slots[slot].matrix is None or not has_constraints
                is_regressed = any(other.startswith(f"{slot}:") for other in small.source.shapes)
                if is_named and (is_regressed or (term != "Intercept" and f"{slot}:Intercept" in shapes)):
                    values[name] = 0.0
            elif (
                name in inner.params
                and np.ndim(inner.params[name]) <= len(shapes[name])
                and not isinstance(inner.params[name], str)
            ):
                values[name] = inner.params[name]
    return Null(large, [values])


def _family(model: Any) -> str:
    return str(model.law.name if hasattr(model, "law") else type(model).__name__)


def _components(law: Law) -> int:
    while not isinstance(law, MixtureLaw) and hasattr(law, "inner"):
        law = law.inner
    return sum(_components(part.law) for part in law.components) if isinstance(law, MixtureLaw) else 1


def _without_zeros(law: Law) -> Law:
    if isinstance(law, ZeroInflatedLaw):
        return law.inner
    return law.around(_without_zeros(law.inner)) if isinstance(law, Modifier) else law


def _tends_to(law: Law, target: Law, steps: int) -> bool:
    """By at most so many limits in turn."""
    laws = {law.name: law}
    for _ in range(steps):
        laws = {limit.law.name: limit.law for one in laws.values() for limit in one.limits()}
        if target.name in laws:
            return True
    return False


def _steps(inner: Blueprint, outer: Blueprint, large: Fit, df: int) -> Iterator[str | None]:
    """From the larger law to the smaller: None for each edge, or what stands against the chi-square."""

    def edge(slot: str) -> str | None:
        coefficients = sum(name.startswith(f"{slot}:") for name in large.source.shapes)
        return MEANINGLESS if coefficients > 1 else None

    law, target = outer.law, inner.law
    if _components(law) > _components(target):
        has_fraction = any(name.endswith(".fraction") for name in outer.reported)
        yield None if df == 1 and has_fraction else MEANINGLESS
        return
    if _without_zeros(law) != law and _without_zeros(target) == target:
        law = _without_zeros(law)
        yield edge("zero_prob")
    if law.name == target.name:
        return
    limits = [limit for limit in law.limits() if limit.law.name == target.name] or [
        limit for limit in law.limits() if limit.law.name == _WITHIN.get(target.name)
    ]
    if not limits:
        if _components(law) > 1 and _tends_to(law, target, df):
            yield SEVERAL_EDGES
        return
    limit = limits[0]
    ends = {name: (law.domains[name].lower, law.domains[name].upper, -inf, inf) for name in limit.at}
    if len(law.domains) - len(limit.law.domains) > 1:
        yield MEANINGLESS
    elif limit.law.has_moving_end and not law.has_moving_end:
        yield f"{target.name} has an end of its support that {law.name} lacks"
    elif len(limits) == 1 and any(
        limit.at[name] in ends[name] for name in ends
    ):  # from two sides, it is inside
        yield edge(next(iter(limit.at)))
