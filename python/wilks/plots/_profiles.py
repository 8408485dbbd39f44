"""Pictures of a profile and of a confidence region."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._tables import estimate_cells
from ..inference.intervals import normal_quantile
from ..inference.profiles import Profile, Region
from ._canvas import DATA_COLOUR, axes_for, label, legend, use_logarithms

_DEEPEST = 6  # in units of the cut; lower values would flatten the top


def _spans_decades(values: Any) -> bool:
    values = values[np.isfinite(values)]
    return bool(len(values) and 0 < 30 * values.min() < values.max())


def draw_profile(profile: Profile, ax: Any) -> Any:
    [ax] = axes_for(1, ax)
    order = np.argsort(profile.values)
    x, fall = profile.values[order], profile.loglik[order] - profile.maximum
    cut = -(normal_quantile((1 + profile.level) / 2) ** 2) / 2
    ax.plot(x, fall, marker="o" if len(x) < 20 else "", markersize=3.5)
    line = ax.axhline(cut, color=DATA_COLOUR, linestyle="--", linewidth=1)
    ends = [
        end for end, is_open in zip(profile.interval, profile.interval.is_open, strict=True) if not is_open
    ]
    ax.plot(ends, [cut] * len(ends), "|", color=DATA_COLOUR, markersize=12)
    entries = []
    if np.isfinite(profile.estimate):
        entries.append((ax.plot(profile.estimate, 0, "o", color="C3", markersize=5)[0], "estimate"))
    _, _, low, high = estimate_cells(profile.estimate, np.nan, *profile.interval)
    entries.append((line, f"{100 * profile.level:g}% interval: {low} to {high}"))
    if _spans_decades(x):
        use_logarithms(ax, "x")
    lowest = max(fall[np.isfinite(fall)].min(initial=1.5 * cut), min(_DEEPEST * cut, -6))
    ax.set_ylim(1.05 * lowest, -0.3 * lowest)
    label(ax, profile.name, "log-likelihood less its maximum")
    legend(ax, entries, "upper left")
    return ax


def draw_region(region: Region, ax: Any) -> Any:
    [ax] = axes_for(1, ax)
    x, y = (_within_sight(values) for values in (region.x, region.y))
    [area] = ax.fill(x, y, alpha=0.3)
    point = ax.plot(*region.estimate, "o", color="C3", markersize=5)[0]
    for axis, shown, edge in (("x", x, region.x), ("y", y, region.y)):
        if _spans_decades(shown):
            use_logarithms(ax, axis)
        if np.isinf(edge).any():  # so that the region runs off the axes
            ends = [
                end if far in edge else None for end, far in ((shown.min(), -np.inf), (shown.max(), np.inf))
            ]
            ax.set(**{f"{axis}lim": ends})
    label(ax, *region.names, "the region runs to an end of the range" * region.is_open)
    entries = [(point, "estimate")] * bool(np.isfinite(region.estimate).all())
    legend(ax, [*entries, (area, f"{100 * region.level:g}% region")])
    return ax


def _within_sight(values: Any) -> Any:
    """An infinite part of an edge is drawn just beyond the finite one."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return values
    margin = np.ptp(finite)
    return np.clip(values, finite.min() - margin, finite.max() + margin)
