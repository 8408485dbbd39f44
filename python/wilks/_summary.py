"""A fit as text, as HTML and as a table."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from ._columns import Array
from ._tables import Table, estimate_cells
from ._verdicts import explain

if TYPE_CHECKING:
    from ._result import Fit

_Z_95 = 1.959963984540054
_MAX_ROWS = 60

_COVARIANCES = {
    "observed": "the observed information",
    "expected": "the expected information",
    "opg": "the outer product of the scores",
    "sandwich": "the sandwich covariance",
    "clustered": "the clustered sandwich covariance",
}


def summary(fit: Fit) -> str:
    """Estimates, errors, 95% intervals and the verdict, as text."""
    return _table(fit).text()


def html(fit: Fit) -> str:
    return _table(fit).html()


def to_frame(fit: Fit) -> Any:
    """A pandas DataFrame with a row for each estimate, and for each entry of one that is an array.

    Its columns are `estimate`, `se`, the `lower` and `upper` ends of the 95% interval, and that `interval`'s
    kind.
    """
    import pandas as pd

    lower, upper = _wald(fit)
    columns = {"estimate": fit.estimate.estimates, "se": fit.estimate.errors, "lower": lower, "upper": upper}
    index = pd.Index(list(entry_names(fit)), name="parameter")
    return pd.DataFrame(columns, index=index, copy=True).assign(interval="wald")


def entry_names(fit: Fit) -> Iterator[str]:
    """For each of the flat estimates."""
    for name, shape in fit.source.shapes.items():
        for index in np.ndindex(shape):
            yield f"{name}{list(index)}" if index else name


def _wald(fit: Fit) -> tuple[Array, Array]:
    estimates, errors = fit.estimate.estimates, fit.estimate.errors
    margins = _Z_95 * np.where(np.isfinite(errors) & (errors > 0), errors, np.nan)
    return estimates - margins, estimates + margins


def _table(fit: Fit) -> Table:
    omitted = fit.source.omitted_rows
    title = fit.source.title
    criteria = f"log-likelihood {fit.loglik:.3f}   AIC {fit.aic:.3f}"
    if isfinite(fit.nobs):
        title += f" fitted to {fit.nobs:,.15g} observation{'s' * (fit.nobs != 1)}"
        criteria += f"   BIC {fit.bic:.3f}" if fit.nobs > 0 else ""
    if omitted:
        title += f" ({omitted:,} row{'s' * (omitted > 1)} with missing values omitted)"

    entries = zip(entry_names(fit), fit.estimate.estimates, fit.estimate.errors, *_wald(fit), strict=False)
    rows = [[name, *estimate_cells(*numbers)] for name, *numbers in islice(entries, _MAX_ROWS)]
    notes = [criteria, f"{fit.status}: {explain(fit)}"]
    if rows:
        notes.append(f"Errors from {_COVARIANCES[fit.cov_kind]}; Wald intervals.")
    if (hidden := len(fit.estimate.estimates) - len(rows)) > 0:
        notes.insert(0, f"... and {hidden:,} more in .params and .se")
    return Table(title, ["", "estimate", "std. error", "95% lower", "95% upper"], rows, notes)
