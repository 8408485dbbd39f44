"""Estimating equations on their data, traced and solved."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np

from .. import _core
from .._columns import Array, Column, as_numbers, check_indexes, check_lengths, read_column, source_of
from .._curves import Curve
from .._errors import DataError
from .._expr import Trace, Value
from .._verdicts import in_words
from ..multivariate._rows import Rows, read_columns

MOST_EQUATIONS = 200


class Sample:
    """The complete rows of the columns that are needed, copied so that later answers do not change."""

    def __init__(self, y: Any, data: Any, arguments: list[str] | None, nan_policy: str) -> None:
        if nan_policy not in ("raise", "omit"):
            raise ValueError(f"nan_policy must be 'raise' or 'omit', not {nan_policy!r}")
        self.names: list[Any] = _names(y)
        if not self.names and not isinstance(y, str):
            y = as_numbers(y, "y") if not hasattr(y, "iloc") else y
        self.is_vector = isinstance(y, str) or (not self.names and np.ndim(y) < 2)
        table = data if isinstance(y, list | tuple) else y
        in_order = (
            table is data
            and len(self.names) == len(arguments or ())
            and {*self.names} != {*(arguments or ())}
        )
        if self.names and arguments is not None and not in_order:
            if unknown := [name for name in arguments if name not in self.names]:
                raise DataError(
                    f"equations takes {unknown[0]!r}, but the columns are {self.names!r:.300}; name its "
                    "arguments after them, or pass a matrix to match them by position"
                )
            y, data, self.names = arguments, table, arguments
        columns = [read_column(y, data, "y")] if self.is_vector else read_columns(y, data, False)
        check_lengths(columns)
        if isinstance(source := y if isinstance(y, Mapping) else data, Mapping):
            check_indexes([source_of(name, source) for name in self.names])
        if arguments is not None and len(arguments) != len(columns):
            raise TypeError(
                f"equations takes {len(arguments)} positional argument(s), but y has {len(columns)} "
                "column(s); give it one for each, and put its parameters after a *, as in "
                "lambda x, y, *, slope: ..."
            )
        self.names = self.names or list(range(len(columns)))
        self.columns = _complete(columns, nan_policy)


def _names(y: Any) -> list[Any]:
    if isinstance(y, list | tuple):
        return list(y) if y and isinstance(y[0], str) else []
    names = y if isinstance(y, Mapping) else getattr(getattr(y, "dtype", None), "names", None)
    return list(names or getattr(y, "column_names", None) or getattr(y, "columns", ()))


def _complete(columns: list[Column], nan_policy: str) -> list[Column]:
    copies = [Column(label, np.array(values, float)) for label, values in columns]
    if all(np.isfinite(values).all() for _, values in copies):
        return copies
    rows = Rows(copies, None, nan_policy, 1)
    if error := rows.breach([]):
        raise error
    if not (used := rows.used()).any():
        raise rows.unusable()
    return [Column(label, values[used]) for label, values in copies]


def _compile(
    function: Callable[[list[Value], list[Value]], Any], columns: Sequence[Column], size: int, threads: int
) -> tuple[_core.empirical.Likelihood, int]:
    """Also returns the number of equations."""
    trace = Trace()
    rows = [trace.apply("column", index=k) for k in range(len(columns))]
    result = function(rows, [trace.apply("parameter", index=k) for k in range(size)])
    values = list(result) if isinstance(result, list | tuple | np.ndarray) else [result]
    if not size <= len(values) <= MOST_EQUATIONS:
        raise ValueError(
            f"there are {len(values)} equation(s) for {size} parameter(s); empirical likelihood needs at "
            f"least one for each, and takes at most {MOST_EQUATIONS}"
        )
    if idle := [k for k, value in enumerate(values) if not trace.lift(value).on_rows]:
        raise ValueError(f"equation {idle[0]} does not depend on the data; substitute it into the others")
    arrays = tuple(column.values for column in columns)
    ids = [trace.id(value) for value in values]
    return _core.empirical.Likelihood(trace.graph, ids, size, arrays, threads), len(values)


def solve_mean(columns: Sequence[Column], threads: int) -> _core.empirical.Likelihood:
    core, _ = _compile(
        lambda rows, means: [y - mean for y, mean in zip(rows, means, strict=True)],
        columns,
        len(columns),
        threads,
    )
    verdict = core.maximise(np.array([column.values[0] for column in columns]), False)
    if verdict == "redundant":
        label, values = columns[core.culprits[0]]
        flaw = "a linear function of the columns before it" if np.ptp(values) else "constant"
        raise DataError(f"{label} is {flaw}, so the convex hull of the {len(values)} row(s) has no inside")
    if verdict != "converged":
        raise DataError(
            "the mean cannot be found in doubles: the data are too large, or nearly constant or collinear"
        )
    return core


def solve_equations(
    curve: Curve, columns: Sequence[Column], start: Mapping[str, float] | None, threads: int
) -> tuple[_core.empirical.Likelihood, int]:
    """Also returns the number of equations."""
    names = list(curve.defaults)
    if not names:
        raise TypeError("equations has no parameters; put them after a *, as in lambda y, *, mu: y - mu")
    given = _given_starts(curve, start)
    core, count = _compile(
        lambda rows, theta: curve.function(*rows, **dict(zip(names, theta, strict=True))),
        columns,
        len(names),
        threads,
    )
    failures: dict[str, list[int]] = {}
    for guess in _guesses(columns) if len(given) < len(names) else [0.0]:
        first = np.array([given.get(name, guess) for name in names])
        for one_by_one in (not given, bool(given)):
            if (verdict := core.maximise(first, one_by_one)) == "converged":
                return core, count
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
        values: Array = column.values
        yield float(np.median(values))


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
