"""The optimiser's path."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._shapes import entry_names
from ._canvas import DATA_COLOUR, label, legend

if TYPE_CHECKING:
    from .._result import Fit


def path(fit: Fit, params: Sequence[str] | None, ax: Any) -> None:
    history = np.reshape(fit.estimate.history, (-1, 1 + len(fit.estimate.estimates)))
    if not len(history):
        history = np.r_[fit.loglik, fit.estimate.estimates][None]
    note = "no steps were needed" * (len(history) == 1 and fit.status == "converged")
    if params is None:
        gaps = np.nanmax(history[:, 0]) - history[:, 0]
        ax.plot(gaps, "o-", markersize=3.5, clip_on=False)
        # Linear near zero, so that the last point shows.
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(gaps[gaps > 0].min(initial=1))))
        ax.locator_params(axis="y", numticks=7)
        ax.set_ylim(0, 3 * gaps[np.isfinite(gaps)].max(initial=0) or 1)
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
        label(ax, "iteration", "log-likelihood below the highest", note)
        return
    names = list(entry_names(fit.source.shapes))
    if isinstance(params, str) or len(params) != 2 or not set(params) <= set(names):
        raise ValueError(f"params must be two of {names!r:.300}, not {params!r}")
    x, y = (history[:, 1 + names.index(name)] for name in params)
    line = ax.plot(x, y, "o-", markersize=3.5)[0]
    start = ax.plot(x[0], y[0], "s", color=DATA_COLOUR)[0]
    end = ax.plot(x[-1], y[-1], "*", color="C3", markersize=11)[0]
    label(ax, params[0], params[1], note)
    legend(ax, [(start, "start"), (line, "steps"), (end, f"end: {fit.status}")])
