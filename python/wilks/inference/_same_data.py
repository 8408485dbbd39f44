"""Whether two fits have the same observations. They are compared when asked, so that no fit pays for it."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._columns import Array
from .._row_source import FittedRows, RowSource
from .._schemes import Known
from ..multivariate._source import MultivariateSource
from ._same_sums import difference_of_sums

if TYPE_CHECKING:
    from .._result import Fit


class Observations(NamedTuple):
    rows: int  # that were given
    used: Array | None  # for each of them, or None if all were
    columns: dict[str, Any]  # of the rows used, or a number for them all, by what they are; the weights last
    is_ordered: bool  # other columns belong to the rows
    is_single: bool  # some were 32-bit numbers
    form: str = "exact"  # of their censoring


def difference(small: Fit, large: Fit, in_form: bool = False) -> str | None:
    """How their data differ, or even their form. Of a function, only the number of terms is known."""
    if abs(small.nobs - large.nobs) > 1e-6 * large.nobs:
        return f"they have {small.nobs} and {large.nobs} observations"
    if (small.rounds or large.rounds) and small.source.problem and large.source.problem:
        return difference_of_sums(small, large)
    a, b = _observations(small), _observations(large)
    if a is None or b is None:
        return None
    if in_form and (a.form, a.rows) != (b.form, b.rows):
        return "they were given in other forms"
    is_ordered = in_form or a.is_ordered or b.is_ordered
    if is_ordered and a.rows == b.rows and not (a.used is b.used is None):
        first, second = (True if one.used is None else one.used for one in (a, b))
        if (rows := np.flatnonzero(first != second)).size:
            return f"only one of them uses row {rows[0]}; drop the rows that either omits from both"
    if {name for name in a.columns.keys() ^ b.columns.keys() if name.startswith("values")}:
        return "they have other columns"
    names = [name for name in a.columns if name in b.columns]
    is_rounded = a.is_single != b.is_single
    other = next(
        (name for name in names if not _are_equal(a.columns[name], b.columns[name], is_rounded)), None
    )
    if other is None or (
        not is_ordered
        and all(_are_equal(x, y, is_rounded) for x, y in zip(_tally(a, names), _tally(b, names), strict=True))
    ):
        return None
    return f"their {other} differ"


def _are_equal(a: Any, b: Any, is_rounded: bool) -> bool:
    if a is b or (type(a) is type(b) is float and a == b):
        return True
    if np.ndim(a) and np.ndim(b):
        if a.shape != b.shape:
            return False
        if a.__array_interface__ == b.__array_interface__:  # the same memory
            return True
    a, b = np.broadcast_arrays(*np.atleast_1d(a, b))
    differs = (a != b) & ~(np.isnan(a) & np.isnan(b))
    if not is_rounded or not differs.any():
        return not differs.any()
    # Rounding to 32 bits, as long as that is nothing beside the spread.
    x, y, spread = a[differs], b[differs], a[np.isfinite(a)].std()
    return bool(np.all((x.astype(np.float32) == y.astype(np.float32)) & (np.abs(x - y) < 1e-5 * spread)))


def _tally(data: Observations, names: list[str]) -> list[Array]:
    """The distinct rows in order, with their total weights."""
    *columns, weights = np.broadcast_arrays(*(data.columns[name] for name in names))
    rows = np.column_stack(columns)
    keys = np.where(np.isnan(rows), -inf, rows)
    distinct, places = np.unique(keys, axis=0, return_inverse=True)
    return [*distinct.T, np.bincount(places.ravel(), weights)]


def _observations(fit: Fit) -> Observations | None:
    source = fit.source
    if isinstance(source, RowSource):
        return _of_rows(source)
    if not isinstance(source, MultivariateSource):
        return None
    rows, used = source.rows, source.rows.used()
    columns = {f"values in column {j}": column.values[used] for j, column in enumerate(rows.columns)}
    columns["weights"] = rows.weights.values[used] if rows.weights else np.ones(used.sum())
    return Observations(
        len(used), used, columns, False, any(values.dtype == np.float32 for values in columns.values())
    )


def _of_rows(source: RowSource) -> Observations:
    problem = source.problem
    blueprint, rows = problem.blueprint, FittedRows(problem)
    scheme = blueprint.structure.scheme
    lower, upper = rows.interval()
    columns: dict[str, Any] = {"values": lower, "censoring limits": upper}
    for name, end, far in zip(("lower", "upper"), rows.window(), (-inf, inf), strict=True):
        columns[f"{name} ends of truncation"] = far if end is None else end
    given = {name: one for name, one in blueprint.fillings.items() if isinstance(one, Known)}
    columns |= {name: rows.known(one) for name, one in given.items() if blueprint.law.domains[name].known}
    columns["weights"] = 1.0 if problem.weights < 0 else rows.known(Known("column", problem.weights))

    used = rows.complete
    if problem.weights >= 0 and not (counts := columns["weights"] != 0).all():
        columns = {name: values[counts] if np.ndim(values) else values for name, values in columns.items()}
        used = problem.counting_rows()
    read = {0, problem.weights} | {
        one.position for one in (scheme.second, *scheme.window) if one and one.op == "column"
    }
    return Observations(
        len(problem.arrays[0]),
        used,
        columns,
        bool(problem.covariates or set(range(len(problem.arrays))) - read),
        any(array.dtype == np.float32 for array in problem.arrays),
        scheme.form,
    )
