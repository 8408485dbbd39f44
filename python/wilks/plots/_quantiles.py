"""Q-Q plots, and residuals."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._columns import Array
from ..special import ndtri
from ._canvas import DATA_COLOUR, label, legend, use_logarithms
from ._rows import Observed

_MOST_RANKS = 400
_GROUPS = 20  # of the running median


def order_statistics(values: Array) -> tuple[Array, Array]:
    """Some ranks from 1, with all of the outermost, and the values that have them."""
    count = len(values)
    ranks = np.arange(1, min(count, _MOST_RANKS) + 1)
    if count > _MOST_RANKS:
        half = np.r_[
            np.geomspace(1, count / 2, _MOST_RANKS // 3), np.linspace(1, count / 2, _MOST_RANKS // 6)
        ]
        ranks = np.unique(np.round(np.r_[half, count + 1 - half])).astype(int)
    return ranks, np.sort(values)[ranks - 1]


def band(ax: Any, ranks: Array, quantile: Callable[[Array], Array]) -> tuple[Array, tuple[Any, str]]:
    """Draws where each order statistic falls under the model. Returns their medians and a legend's entry."""
    from scipy.special import betaincinv

    low, middle, high = quantile(betaincinv(ranks, ranks[-1] + 1 - ranks, [[0.025], [0.5], [0.975]]))
    area = ax.fill_between(middle, low, high, color="C0", alpha=0.2, linewidth=0)
    ax.plot(middle, middle, color="C0", linewidth=1)
    return middle, (area, "95% pointwise band")


def against(ax: Any, values: Array, quantile: Callable[[Array], Array]) -> None:
    ranks, ordered = order_statistics(values)
    expected, entry = band(ax, ranks, quantile)
    ax.plot(expected, ordered, "o", color=DATA_COLOUR, markersize=2.5)
    # With heavy tails, the band's ends would squash the points.
    low, high = min(ordered[0], expected[0]), max(ordered[-1], expected[-1])
    if 0 < high - low < np.inf:
        ax.set_ylim(low - (high - low) / 12, high + (high - low) / 12)
    legend(ax, [entry], "upper left")


def qq(ax: Any, seen: Observed) -> None:
    rows, note = seen.chosen
    if seen.is_plain and not (seen.dist.law.discrete or seen.dist.law.has_atom):
        is_whole = seen.weights is None
        against(ax, seen.lower if is_whole else seen.lower[rows], seen.as_seen(seen.dist).ppf)
        label(ax, "fitted quantile", seen.name, "" if is_whole else note)
    else:
        against(ax, _finite(seen.residuals), ndtri)
        label(ax, "normal quantile", seen.residual_name, note)


def _finite(residuals: Array) -> Array:
    """A row on an end of the support, as a uniform's are, goes just beyond the others."""
    edge = 1 + np.abs(residuals[np.isfinite(residuals)]).max(initial=2)
    return np.clip(residuals, -edge, edge)


def residuals(ax: Any, seen: Observed) -> None:
    rows, note = seen.chosen
    x, name = _fitted_values(seen, rows)
    y, is_exact = _finite(seen.residuals), seen.lower[rows] == seen.upper[rows]
    many = len(rows) > 1000
    style = {"markersize": 2 if many else 3.5, "markeredgewidth": 0, "rasterized": many}
    entries = []
    for kind, found, colour in (("exact", is_exact, DATA_COLOUR), ("censored", ~is_exact, "C1")):
        ax.plot(x[found], y[found], "o", color=colour, alpha=0.3 if many else 0.7, **style)
        if seen.is_censored and found.any():
            entries.append((ax.plot([], [], "o", color=colour, markersize=3.5)[0], kind))
    for level in (-1.96, 0, 1.96):
        ax.axhline(level, color="C0", linewidth=1, linestyle="--" if level else "-")
    if (groups := min(_GROUPS, len(rows) // 40)) > 1:
        # Equal fitted values stay together.
        group = np.searchsorted(np.quantile(x, np.arange(1, groups) / groups, method="lower"), x)
        medians = np.array([np.median([x[group == k], y[group == k]], axis=1) for k in np.unique(group)])
        entries.append((ax.plot(*medians.T, color="C3")[0], "running median"))
    if seen.varies and x.min() > 0 and x.max() > 10 * np.median(x):
        use_logarithms(ax, "x")
    label(ax, name, seen.residual_name, note)
    if entries:
        legend(ax, entries, "upper right")


def _fitted_values(seen: Observed, rows: Array) -> tuple[Array, str]:
    dist = seen.dist_of(rows)
    candidates: dict[str, Callable[[], Array]] = {
        "fitted median": dist.median,
        "fitted interquartile range": lambda: dist.isf(0.25) - dist.ppf(0.25),
    }
    if dist.law.discrete or dist.law.has_atom:
        candidates = {"fitted mean": dist.mean, **candidates}
    for name, compute in candidates.items() if seen.varies else ():
        if np.isfinite(values := compute()).all() and np.ptp(values) > 1e-12 * np.abs(values).max():
            return values, name
    return rows.astype(float), "row"
