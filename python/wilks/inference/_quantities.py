"""Functions of the estimates, traced for the core. They need no fit, so that groups can share them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from math import prod
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _core
from .._cache import cached
from .._expr import Value
from .._shapes import Shapes, entry_name
from .._traced_estimates import EstimateTrace, listed_names
from ._traced_distribution import Rows, leaves_of

MAX_VALUES = 20_000


# From a trace to the distribution in it, for each chain of limits.
Distributions = Callable[[EstimateTrace], Iterator[tuple[tuple[int, ...], Any]]]


class Quantities(NamedTuple):
    """An array of them."""

    label: str
    shape: tuple[int, ...]
    flat: list[_core.profile.Quantity]

    def shaped(self, values: Any) -> Any:
        """One value for each, as an array or a single Python value."""
        return np.reshape(values, self.shape).copy() if self.shape else np.asarray(values).item()

    def label_of(self, k: int) -> str:
        return entry_name(self.label, np.unravel_index(k, self.shape))


def positions_of(name: str, shapes: Shapes) -> tuple[range, tuple[int, ...]]:
    """Where a parameter, or an element such as ``"cov[0, 1]"``, is among the estimates; and its shape."""
    if not isinstance(name, str):
        hint = "derive takes a function" if callable(name) else "a confidence level is given as level="
        raise TypeError(f"a parameter is named by a string, not by {name!r:.40}; {hint}")
    element = None if name in shapes else re.fullmatch(r"(.+)\[ *(\d+(?: *, *\d+)*) *\]", name)
    whole = element[1] if element else name
    first = 0
    for other, shape in shapes.items():
        if other == whole and not element:
            return range(first, first + prod(shape)), shape
        if other == whole and element:
            index = tuple(map(int, element[2].split(",")))
            if len(index) != len(shape) or any(k >= size for k, size in zip(index, shape, strict=True)):
                raise ValueError(f"there is no {name}: {whole} has the shape {shape}")
            first += int(np.ravel_multi_index(index, shape))
            return range(first, first + 1), ()
        first += prod(shape)
    raise ValueError(f"{name!r} is not a free parameter; those are: {listed_names(shapes)}")


def _estimate(position: int, count: int) -> _core.profile.Quantity:
    trace = EstimateTrace({})
    return _core.profile.Quantity(trace.graph, [((), trace.apply("parameter", index=position).id)], count)


def parameter_quantities(name: str, shapes: Shapes) -> Quantities:
    """A parameter, or an element of one."""
    positions, shape = positions_of(name, shapes)
    count = sum(map(prod, shapes.values()))
    if shape or count > 16:  # many would crowd the models out of the cache
        return Quantities(name, shape, [_estimate(k, count) for k in positions])
    return Quantities(
        name, (), [cached(("estimate", positions, count), lambda: _estimate(positions[0], count))]
    )


def distributions_of(problem: Any, at: Any, given: Mapping[str, Any]) -> Distributions:
    """Those of a univariate problem, at some covariates."""

    def traced(trace: EstimateTrace) -> Iterator[tuple[tuple[int, ...], Any]]:
        rows = Rows(problem.model, problem.covariates, at, given, trace)
        for chain in problem.blueprint.limit_paths():
            blueprint = problem.blueprint.limit_at(list(chain))
            yield chain, rows.distribution(blueprint.law, leaves_of(blueprint, problem.covariates, trace))

    return traced


def check_rows_are_used(g: Any, shapes: Shapes, at: Any, given: Mapping[str, Any]) -> None:
    if (at is not None or given) and callable(g) and not EstimateTrace(shapes).asks_for(g, "dist"):
        raise TypeError(f"{next(iter(given), 'at')}= sets the rows of dist, but g has no such argument")


def refuse_jumps(label: str) -> NoReturn:
    raise ValueError(
        f"{label} changes only by jumps, as a quantile of counts does, so that it has no profile to follow; "
        "derive a smooth quantity, such as dist.sf(k)"
    )


def _shape_of(result: Value) -> tuple[int, ...]:
    if not isinstance(result, (list, tuple)):
        return result.shape if isinstance(result, np.ndarray) else ()
    shapes = set(map(_shape_of, result))
    if len(shapes) > 1:
        raise ValueError(
            "g must return a number or an array, but its parts differ in shape; concatenate them"
        )
    return len(result), *(shapes.pop() if shapes else ())


def trace_quantities(g: Callable[..., Value], shapes: Shapes, distributions: Distributions) -> Quantities:
    """What a user's function returns. It is traced for each limit of the model if it takes ``dist``."""
    if not callable(g):
        raise TypeError(
            f"derive takes a function, such as lambda dist: dist.ppf(0.99), not {type(g).__name__}"
        )
    trace = EstimateTrace(shapes)
    forms = distributions(trace) if trace.asks_for(g, "dist") else [((), None)]
    nodes = {}
    shape: tuple[int, ...] | None = None
    for chain, dist in forms:
        result = trace.result(g, "g", {} if dist is None else {"dist": dist}, offered=("dist",))
        before, shape = shape, _shape_of(result)
        if before not in (None, shape):
            raise ValueError("g must return the same shape for the model and for its limits")
        if prod(shape) > MAX_VALUES:
            raise ValueError(f"g returns {prod(shape):,} values, but derive takes at most {MAX_VALUES:,}")
        nodes[chain] = trace.nodes(result)
    assert shape is not None

    def compiled() -> list[_core.profile.Quantity]:
        by_value = zip(*nodes.values(), strict=True)
        return [
            _core.profile.Quantity(trace.graph, list(zip(nodes, one, strict=True)), trace.size)
            for one in by_value
        ]

    if prod(shape) > 16:
        return Quantities("g", shape, compiled())
    key = "quantities", trace.graph.fingerprint(), trace.size, *nodes, *map(tuple, nodes.values())
    return Quantities("g", shape, cached(key, compiled))
