"""A fit as text, as HTML and as a table."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from math import inf, isfinite
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ._columns import Array
from ._core.service import OPERATIONS, nodes
from ._expr import Expr
from ._progress import reporting
from ._shapes import entry_names
from ._tables import Table, estimate_cells
from ._verdicts import MAXIMA, explain, in_words
from .inference.intervals import checked_level, normal_quantile

if TYPE_CHECKING:
    from ._result import Fit

_MAX_ROWS = 60

# Profiles are for so many estimates, and so many rows times their square.
_MOST_PROFILED = 20
_MOST_SIZE = 10**7
# Printing also counts the work, in rough nanoseconds, and reads no clock: one fit always prints the same.
_MOST_WORK = 10**9
_WORK_OF_A_ROW = {"map": 0.2, "jet": 3, "tail": 200, "binder": 10_000}  # for each operation of a density
_LEAST_WORK = 20_000  # of a pass
_PASSES = 10  # for each estimate's interval, besides the steps of any searches

_METHODS = {"profile": "profile (Wilks)", "wald": "Wald"}
_COVARIANCES = {
    "observed": "the observed information",
    "expected": "the expected information",
    "opg": "the outer product of the scores",
    "sandwich": "the sandwich covariance",
    "clustered": "the clustered sandwich covariance",
}


class _Intervals(NamedTuple):
    """For the flat estimates."""

    method: str
    lower: Array
    upper: Array
    remark: str = ""


# A notebook asks for text and for HTML, and they should agree.
_SHOWN: WeakKeyDictionary[Fit, _Intervals] = WeakKeyDictionary()


def summary(fit: Fit) -> str:
    """Estimates, errors, 95% intervals and the verdict, as text.

    The intervals are the profile's where that is quick, and else Wald's. The last line says which.
    """
    return _table(fit).text()


def html(fit: Fit) -> str:
    return _table(fit).html()


def to_frame(fit: Fit, level: float = 0.95, method: Literal["profile", "wald"] | None = None) -> Any:
    """A pandas DataFrame with a row for each estimate, and for each entry of one that is an array.

    Parameters
    ----------
    level : float
        That of the intervals.
    method : {"profile", "wald"}, optional
        By default the profile's, unless the model is too large for the summary to show them, or has none.

    Returns
    -------
    pandas.DataFrame
        With the columns `estimate`, `se`, `lower`, `upper`, and `interval` for the method.
    """
    import pandas as pd

    level = checked_level(level)
    found = _usual(fit, level, inf) if method is None else _by_method(fit, level, method)
    columns = {
        "estimate": fit.estimate.estimates,
        "se": fit.estimate.errors,
        "lower": found.lower,
        "upper": found.upper,
    }
    index = pd.Index(list(entry_names(fit.source.shapes)), name="parameter")
    return pd.DataFrame(columns, index=index, copy=True).assign(interval=found.method)


def _by_method(fit: Fit, level: float, method: Any) -> _Intervals:
    found = fit.confint(level=level, method=method)
    lower, upper = (
        np.concatenate([[], *(ends[side] for ends in found.values())], axis=None) for side in (0, 1)
    )
    runs_out = [name for name, interval in found.items() if np.any(interval.is_open)]
    remark = f"An interval runs to an end of the range for {in_words(runs_out)}." if runs_out else ""
    return _Intervals(method, lower, upper, remark)


def _work_of_a_pass(fit: Fit, rows: float) -> float:
    work = len(fit.estimate.estimates) / 2
    if blueprint := fit.source.whole_blueprint:
        trace = blueprint.trace
        for node, op, *_ in nodes(trace.graph, [trace.id(blueprint.observation.log_density)]):
            kind, arity = OPERATIONS[op]
            cost = _WORK_OF_A_ROW.get("tail" if kind == "jet" and arity > 1 else kind, 0)
            work += cost if Expr(trace, node).on_rows else cost / rows
    return _LEAST_WORK + rows * work


def _affordable_profiles(fit: Fit, level: float, most_work: float) -> _Intervals | None:
    rows, count = fit.source.rows_in_memory, len(fit.estimate.estimates)
    if count > _MOST_PROFILED or not rows * count**2 <= _MOST_SIZE:
        return None
    most_steps = most_work / _work_of_a_pass(fit, rows) - _PASSES * count

    def watch(steps: int, total: int | None) -> None:
        if steps > most_steps:
            raise TimeoutError

    with suppress(TimeoutError), reporting(watch, "steps") as advance:
        advance(0)
        try:
            return _by_method(fit, level, "profile")
        finally:
            advance(0)  # the last count decides, and not whether a poll came in time to see it
    return None


def _usual(fit: Fit, level: float, most_work: float) -> _Intervals:
    """The profile's if they are cheap and possible, and else Wald's."""
    estimates, errors = fit.estimate.estimates, fit.estimate.errors
    if fit.status not in MAXIMA:
        return _Intervals("none", np.nan * estimates, np.nan * estimates)
    remark = ""
    if fit.cov_kind == "observed":
        remark = "" if fit.source.lack else "confint() gives the profile's."
        try:
            if found := _affordable_profiles(fit, level, most_work):
                return found
        except Exception as error:  # a summary must print, whatever has become of the data or a formula
            remark = f"There is no profile: {error}"
    margins = normal_quantile((1 + level) / 2) * np.where(np.isfinite(errors) & (errors > 0), errors, np.nan)
    return _Intervals("wald", estimates - margins, estimates + margins, remark)


def _verdict(fit: Fit) -> str:
    with suppress(Exception):  # the diagnosis of a failure reads the data again
        return f"{fit.status}: {explain(fit)}"
    return fit.status


def _table(fit: Fit) -> Table:
    omitted = fit.source.omitted_rows
    title = fit.source.title
    criteria = f"log-likelihood {fit.loglik:.3f}   AIC {fit.aic:.3f}"
    if isfinite(fit.nobs):
        title += f" fitted to {fit.nobs:,.15g} observation{'s' * (fit.nobs != 1)}"
        criteria += f"   BIC {fit.bic:.3f}" if fit.nobs > 0 else ""
    if omitted:
        title += f" ({omitted:,} row{'s' * (omitted > 1)} with missing values omitted)"

    if (found := _SHOWN.get(fit)) is None:
        found = _SHOWN[fit] = _usual(fit, 0.95, _MOST_WORK)
    entries = zip(
        entry_names(fit.source.shapes),
        fit.estimate.estimates,
        fit.estimate.errors,
        found.lower,
        found.upper,
        strict=False,
    )
    rows = [[name, *estimate_cells(*numbers)] for name, *numbers in islice(entries, _MAX_ROWS)]
    notes = [criteria, _verdict(fit)]
    if rows and found.method in _METHODS:
        kinds = f"Errors from {_COVARIANCES[fit.cov_kind]}; {_METHODS[found.method]} intervals."
        notes.append(f"{kinds} {found.remark}".rstrip())
    if (hidden := len(fit.estimate.estimates) - len(rows)) > 0:
        notes.insert(0, f"... and {hidden:,} more in .params and .se")
    return Table(title, ["", "estimate", "std. error", "95% lower", "95% upper"], rows, notes)
