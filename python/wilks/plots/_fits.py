"""Pictures of fits and of comparisons."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._function_source import FunctionSource
from .._row_source import RowSource
from ..inference._subject import subject_of
from ..multivariate._source import MultivariateSource
from . import _multivariate
from ._canvas import BAR_COLOUR, draw_panels, label, shortened
from ._density import density
from ._path import path
from ._quantiles import qq, residuals
from ._rows import Observed
from ._survival import survival

if TYPE_CHECKING:
    from .._comparison import Comparison
    from .._result import Fit

_NOT_IN_MEMORY = "a plot needs the rows in memory; fit a sample of them, or draw plot('path')"


def draw_fit(fit: Fit, kind: str | None, ax: Any, params: Sequence[str] | None, rng: Any) -> Any:
    if kind == "path":
        return draw_panels({"path": partial(path, fit, params)}, [], kind, ax)
    if params is not None:
        raise ValueError("params is for the kind 'path'")
    if isinstance(fit.source, MultivariateSource):
        if fit.rounds:
            raise TypeError(_NOT_IN_MEMORY)
        subject_of(fit, "a plot")
        panels = _multivariate.panels(fit.source, rng)
        return draw_panels(panels, list(panels), kind, ax)

    seen = _observed(fit, rng)
    if kind == "density" and not seen.is_plain:
        why = "are censored" if seen.is_censored else "differ in their parameters or windows"
        raise ValueError(f"these rows {why}, so no histogram estimates the density; leave kind out")
    has_curve = _has_survival_curve(seen)
    if kind == "survival" and not has_curve:
        raise ValueError("rows with point masses of their own have no common survival curve; leave kind out")
    dists = {seen.dist.law.name: seen.dist}
    panels = {
        "density": partial(density, seen=seen, dists=dists),
        "qq": partial(qq, seen=seen),
        "survival": partial(survival, seen=seen, dists=dists),
        "residuals": partial(residuals, seen=seen),
    }
    if seen.varies:
        usual = ["residuals", "survival" if seen.is_censored and has_curve else "qq"]
    else:
        usual = ["survival"] if seen.is_censored else ["density" if seen.is_plain else "survival", "qq"]
    return draw_panels(panels, usual, kind, ax)


def _has_survival_curve(seen: Observed) -> bool:
    return not (seen.varies and (seen.dist.law.discrete or seen.dist.law.has_atom))


def _observed(fit: Fit, rng: Any) -> Observed:
    if isinstance(fit.source, FunctionSource):
        raise TypeError(
            "of a function, only the log-likelihood is known, so there are no data or density to draw; "
            "plot('path') shows the search, and profile(name).plot() the likelihood"
        )
    if fit.rounds:
        raise TypeError(_NOT_IN_MEMORY)
    subject_of(fit, "a plot")
    assert isinstance(fit.source, RowSource)
    return Observed(fit.source, rng)


def draw_comparison(table: Comparison, kind: str | None, ax: Any, top: int) -> Any:
    if top < 1:
        raise ValueError(f"top must be at least 1, not {top!r}")
    panels: dict[str, Callable[[Any], None]] = {"aic": partial(_ranking, table)}
    if kind != "aic":
        dists = {name: table[name].dist for name in list(table)[:top]}
        if not any(np.ndim(slot) for dist in dists.values() for slot in dist.slots.values()):
            seen = _observed(table.best, 0)
            if seen.is_plain:
                panels["density"] = partial(density, seen=seen, dists=dists)
            panels["survival"] = partial(survival, seen=seen, dists=dists)
    return draw_panels(panels, list(panels)[:2], kind, ax)


def _ranking(table: Comparison, ax: Any) -> None:
    deltas = [fit.aic - table.best.aic for fit in table.values()]
    places = np.arange(len(deltas))
    ax.hlines(places, 0, deltas, color=BAR_COLOUR)
    ax.plot(deltas, places, "o", color="C0", markersize=4, clip_on=False, zorder=3)
    ax.axvspan(0, 2, color="C0", alpha=0.12, linewidth=0)
    ax.set_xscale("symlog", linthresh=10)
    ax.set_xlim(0, max(10, 1.5 * deltas[-1]))
    decades = 10.0 ** np.arange(1, np.log10(min(ax.get_xlim()[1], 1e300)) + 1e-9)
    ticks = [0, 2, 5, *decades] if len(decades) < 5 else [0, *decades[:: len(decades) // 5 + 1]]
    ax.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
    size = "x-small" if len(deltas) > 15 else "medium"
    ax.set_yticks(places, [shortened(name) for name in table], parse_math=False, fontsize=size)
    ax.set_ylim(len(deltas) - 0.4, -0.6)
    label(ax, "AIC above the lowest", "")
