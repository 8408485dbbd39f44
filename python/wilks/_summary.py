"""A fit as text."""

from __future__ import annotations

import textwrap
from math import floor, isfinite, log10
from typing import TYPE_CHECKING

import numpy as np

from ._verdicts import explain

if TYPE_CHECKING:
    from ._result import Fit

_Z_95 = 1.959963984540054
_MAX_ROWS = 60


def summarise(fit: Fit) -> str:
    omitted = fit.source.omitted_rows
    head = fit.source.title
    if isfinite(fit.nobs):
        head += f" fitted to {fit.nobs:,.15g} observation{'s' * (fit.nobs != 1)}"
    if omitted:
        head += f" ({omitted:,} row{'s' * (omitted > 1)} with missing values omitted)"
    criteria = f"log-likelihood {fit.loglik:.3f}   AIC {fit.aic:.3f}"
    if isfinite(fit.nobs):
        criteria += f"   BIC {fit.bic:.3f}"
    verdict = textwrap.fill(f"{fit.status}: {explain(fit)}", 100)
    table = [*_table(fit), ""] if fit.params else []
    return "\n".join([head, "", *table, criteria, verdict])


def _table(fit: Fit) -> list[str]:
    rows = [("", "estimate", "std. error", "95% Wald", "interval")]
    errors = fit.se
    for name, values in fit.params.items():
        for index in np.ndindex(np.shape(values)):
            if len(rows) > _MAX_ROWS:
                break
            label = f"{name}[{', '.join(map(str, index))}]" if index else name
            rows.append(
                (label, *_cells(float(np.asarray(values)[index]), float(np.asarray(errors[name])[index])))
            )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            [
                row[0].ljust(widths[0]),
                *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True)),
            ]
        )
        for row in rows
    ]
    if (hidden := len(fit.estimate.estimates) + 1 - len(rows)) > 0:
        lines.append(f"... and {hidden:,} more in .params and .se")
    return lines


def _cells(estimate: float, error: float) -> tuple[str, str, str, str]:
    if not (isfinite(error) and error > 0):
        return f"{estimate:.10g}", "-", "-", "-"
    # Enough digits to show two of the error.
    digits = min(17, max(5, floor(log10(max(abs(estimate), error) / error)) + 3))
    low, high = estimate - _Z_95 * error, estimate + _Z_95 * error
    return f"{estimate:.{digits}g}", f"{error:.3g}", f"{low:.{digits}g}", f"{high:.{digits}g}"
