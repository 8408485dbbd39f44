"""Estimating equations on their data, traced and solved."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import isfinite
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._columns import Array, Column
from .._curves import Curve
from .._errors import DataError
from .._expr import Trace, Value
from .._verdicts import in_words
from ._sample import Sample

_MOST_EQUATIONS = 200


class System(NamedTuple):
    """Traced equations in so many parameters."""

    graph: _core.Graph
    values: list[int]
    size: int

    def on(self, sample: Sample, threads: int) -> _core.empirical.Likelihood:
        arrays = [column.values for column in sample.columns]
        if sample.weights is None:
            return _core.empirical.Likelihood(*self, tuple(arrays), -1, threads)
        return _core.empirical.Likelihood(*self, (*arrays, sample.weights), len(arrays), threads)


class Solution(NamedTuple):
    """A likelihood at its maximum, with the arguments of the search that found it."""

    core: _core.empirical.Likelihood
    system: System
    start: Array
    one_by_one: bool


def trace_system(function: Callable[[list[Value], list[Value]], Any], columns: int, size: int) -> System:
    trace = Trace()
    rows = [trace.apply("column", index=k) for k in range(columns)]
    result = function(rows, [trace.apply("parameter", index=k) for k in range(size)])
    values = list(result) if isinstance(result, list | tuple | np.ndarray) else [result]
    if not size <= len(values) <= _MOST_EQUATIONS:
        raise ValueError(
            f"there are {len(values)} equation(s) for {size} parameter(s); empirical likelihood needs at "
            f"least one for each, and takes at most {_MOST_EQUATIONS}"
        )
    if idle := [k for k, value in enumerate(values) if not trace.lift(value).on_rows]:
        raise ValueError(f"equation {idle[0]} does not depend on the data; substitute it into the others")
    return System(trace.graph, [trace.id(value) for value in values], size)


def solve_mean(sample: Sample, threads: int) -> Solution:
    columns = sample.columns
    system = trace_system(
        lambda rows, means: [y - mean for y, mean in zip(rows, means, strict=True)],
        len(columns),
        len(columns),
    )
    core, first = system.on(sample, threads), np.array([column.values[0] for column in columns])
    verdict = core.maximise(first, False)
    if verdict == "redundant":
        label, values = columns[core.culprits[0]]
        flaw = "a linear function of the columns before it" if np.ptp(values) else "constant"
        raise DataError(f"{label} is {flaw}, so the convex hull of the {len(values)} row(s) has no inside")
    if verdict != "converged":
        raise DataError(
            "the mean cannot be found in doubles: the data are too large, or nearly constant or collinear"
        )
    return Solution(core, system, first, False)


def solve_equations(
    curve: Curve, sample: Sample, start: Mapping[str, float] | None, threads: int
) -> Solution:
    names = list(curve.defaults)
    if not names:
        raise TypeError("equations has no parameters; put them after a *, as in lambda y, *, mu: y - mu")
    given = _given_starts(curve, start)
    system = trace_system(
        lambda rows, theta: curve.function(*rows, **dict(zip(names, theta, strict=True))),
        len(sample.columns),
        len(names),
    )
    core = system.on(sample, threads)
    failures: dict[str, list[int]] = {}
    for guess in _guesses(sample.columns) if len(given) < len(names) else [0.0]:
        first = np.array([given.get(name, guess) for name in names])
        for one_by_one in (not given, bool(given)):
            if (verdict := core.maximise(first, one_by_one)) == "converged":
                return Solution(core, system, first, one_by_one)
            failures.setdefault(verdict, core.culprits)
    raise ValueError(_explain(failures, names))


def _given_starts(curve: Curve, start: Mapping[str, float] | None) -> dict[str, float]:
    if start is not None and not (isinstance(start, Mapping) and start.keys() <= curve.defaults.keys()):
        raise ValueError(f"start must map any of {list(curve.defaults)} to numbers, not {start!r:.100}")
    given = {name: value for name, value in {**curve.defaults, **(start or {})}.items() if value is not None}
    for name, value in given.items():
        if not (isinstance(value, Real) and isfinite(value)):
            raise ValueError(f"the start of {name} must be a finite number, not {value!r:.60}")
    return {name: float(value) for name, value in given.items()}


def _guesses(columns: Sequence[Column]) -> Iterator[float]:
    yield from (1.0, 0.0, 0.5)
    for column in columns[:3]:
        yield float(np.median(column.values))


def _explain(failures: Mapping[str, list[int]], names: list[str]) -> str:
    if "redundant" in failures and "failed" not in failures:
        return (
            f"equation {failures['redundant'][0]} is zero in every row, or a linear function of those before "
            "it: drop it, or use more rows"
        )
    if "unidentified" in failures and "failed" not in failures:
        return (
            f"the equations do not determine {in_words([names[k] for k in failures['unidentified']])}; they "
            "must vary smoothly with each parameter, which a step such as y <= q does not"
        )
    if "failed" not in failures:
        return "the equations are not finite in every row at any start; pass start="
    return (
        "no maximum of the empirical likelihood was found: either no weights on the rows make every "
        "equation average to zero, or the search needs a better start="
    )
