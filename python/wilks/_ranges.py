"""Where the core may search for a free parameter, and where it might begin."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from ._core import Edge
from ._domains import Domain, real
from ._expr import Expr, Value
from ._fillings import Regressed
from ._schemes import Observation
from ._slots import FREE, Param


def describe_parameter(
    leaf: Expr,
    domain: Domain,
    param: Param,
    seen: Observation,
    sample: Expr,
    kinked: bool,
    is_shape: bool,
) -> dict[str, Any]:
    """The fields of a _core.ParameterSpecification. Its guesses come from `sample`."""
    trace = leaf.trace
    ends: list[Value] = [domain.lower, domain.upper]
    bounds = [param.least, param.most]
    if param.prior is not None:
        kinked |= bool(param.prior.law.kinks)
        for side, (end, tighter) in enumerate(zip(param.prior.support(), (max, min), strict=True)):
            # As a bound, the far end of a flat prior costs the coordinate no digits.
            limits = bounds if param.prior.law.closed_ends[side] else ends
            limits[side] = tighter(limits[side], float(end))
    edges = [Edge.none if ends == [-inf, inf] else Edge.space] * 2

    if param.choices is not None:
        ends, edges = [-inf, inf], [Edge.none] * 2
    elif (reach := seen.reach(leaf, 0)) is not None:
        ends[1], edges[1] = np.minimum(reach, ends[1]), Edge.support
    elif (reach := seen.reach(leaf, 1)) is not None:
        ends[0], edges[0] = np.maximum(reach, ends[0]), Edge.support
    return {
        "leaf": leaf.id,
        "lower": trace.id(ends[0]),
        "upper": trace.id(ends[1]),
        "lower_edge": edges[0],
        "upper_edge": edges[1],
        "least": bounds[0],
        "most": bounds[1],
        "kinked": kinked,
        "whole": domain.whole,
        "choices": param.choices or (),
        "guesses": tuple(
            map(
                trace.id,
                _guesses(sample, ends, is_shape) if param.choices is None else list(param.choices)[:8],
            )
        ),
    }


def describe_predictor(
    leaf: Expr, domain: Domain, filling: Regressed, seen: Observation, sample: Expr, starts: list[Value]
) -> dict[str, Any]:
    """The same for a linear predictor, whose slot has this domain. A start makes guesses needless."""
    kinked = filling.prior is not None and bool(filling.prior.law.kinks)
    values = starts or _guesses(sample, [domain.lower, domain.upper], is_shape=False)
    guesses = tuple(leaf.trace.id(filling.level(leaf.trace, value)) for value in values)
    return describe_parameter(leaf, real, FREE, seen, sample, kinked, is_shape=False) | {"guesses": guesses}


def is_regular(fields: dict[str, Any], closed_ends: tuple[bool, bool]) -> bool:
    """Whether the information about a parameter may mean what it usually does.

    It does for a threshold at which the density vanishes fast enough. If not, the integral diverges.
    """
    edges = zip((fields["upper_edge"], fields["lower_edge"]), closed_ends, strict=True)
    is_an_end = any(edge == Edge.support and is_closed for edge, is_closed in edges)
    return not (fields["whole"] or fields["choices"] or is_an_end)


def _guesses(y: Expr, ends: list[Value], is_shape: bool) -> list[Value]:
    """Values worth trying for a parameter of unknown meaning: a shape, a location, a scale or a rate."""
    lower, upper = ends
    has_lower, has_upper = y.trace.number(lower) != -inf, y.trace.number(upper) != inf
    if has_lower and has_upper:
        return [lower + share * (upper - lower) for share in (0.5, 0.1, 0.9)]
    middle, spread = y.median(), y.std()
    if not has_lower and not has_upper:
        quantiles = [y.quantile(0.1), y.quantile(0.9), y.min() - spread, y.max() + spread]
        return [0.1, -0.1, 0.5, 1, -1, 3] if is_shape else [middle, 0, np.log(abs(middle)), *quantiles, 1, -1]
    distances = [1, spread, abs(middle), 1 / spread, spread**2, 0.3, 5, 2 * y.max()]
    if is_shape:  # in the data's units it could be 1e18, where a textbook formula is all rounding
        distances = [1, 0.3, 2, 5, 30]
    elif y.trace.number(lower if has_lower else upper) is None:  # a threshold, in the data's units
        distances = [share * spread for share in (0.1, 1, 0.01, 10)]
    return [lower + distance if has_lower else upper - distance for distance in distances]
