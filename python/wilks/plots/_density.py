"""Densities over a histogram, and probabilities over bars."""

from __future__ import annotations

from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np

from .._columns import Array
from .._model import Model
from ..composed import Mixture
from ._canvas import BAR_COLOUR, label, legend
from ._rows import Observed

_MOST_BINS = 80
_REACH = 8  # beyond the quartiles, in units of their distance; further outliers would squash the rest


def density(ax: Any, seen: Observed, dists: Mapping[str, Model]) -> None:
    y, weights, law = seen.lower, seen.weights, seen.dist.law
    total = len(y) if weights is None else weights.sum()
    sample, notes = y[seen.chosen[0]], []
    if law.has_atom:
        others = y != 0
        y, weights, sample = y[others], None if weights is None else weights[others], sample[sample != 0]
        zeros = 1 - (len(y) if weights is None else weights.sum()) / total
        notes.append(f"zeros: {zeros:.1%}, fitted {seen.as_seen(seen.dist).pdf(0):.1%}")
    edges = _edges(y, sample, max(total, len(y)), law.discrete)
    counts, _ = np.histogram(y, len(edges) - 1, (edges[0], edges[-1]), weights=weights)
    if beyond := int(np.count_nonzero((y < edges[0]) | (y > edges[-1]))):
        notes.append(f"{beyond:,} row{'s' * (beyond > 1)} beyond the axis")

    width, middles = edges[1] - edges[0], edges[:-1] + np.diff(edges) / 2
    heights = counts / total / width
    has_points = law.discrete and width == 1
    if has_points:
        entries = [(ax.bar(middles, heights, 0.8, color=BAR_COLOUR), "data")]
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    else:
        entries = [(ax.stairs(heights, edges, fill=True, color=BAR_COLOUR), "data")]
    x = middles if has_points else np.linspace(edges[0], edges[-1], 802)[1:-1]
    x = np.unique(np.round(x)) if law.discrete else x[x != 0]
    highest = heights.max()
    for k, (name, dist) in enumerate(dists.items()):
        curve = seen.as_seen(dist).pdf(x)
        style = {"marker": "o", "markersize": 3.5, "linewidth": 0.8} if has_points else {}
        entries.append((ax.plot(x, curve, zorder=3 - k / 100, **style)[0], name))
        highest = max(highest, min(curve.max(), 1.5 * heights.max()))  # a pole must not flatten the bars
    if list(dists.values()) == [seen.dist] and isinstance(whole := seen.as_seen(seen.dist), Mixture):
        for name, part in whole.components.items():
            curve = whole.params[f"{name}.fraction"] * part.pdf(x)
            entries.append((ax.plot(x, curve, "--", linewidth=1)[0], name))
    ax.set_ylim(0, 1.08 * highest or 1)
    label(ax, seen.name, "probability" if law.discrete else "density", "; ".join(notes))
    legend(ax, entries)


def _edges(y: Array, sample: Array, count: float, discrete: bool) -> Array:
    """Equal bins, by the rule of Freedman and Diaconis or of Rice, whichever gives more."""
    low, high = (float(y.min()), float(y.max())) if len(y) else (0.0, 1.0)
    first, third = np.quantile(sample, [0.25, 0.75], method="nearest") if len(sample) else (low, high)
    spread = third - first
    reach = max(_REACH * spread, _MOST_BINS / 4 * discrete) or np.inf
    low, high = max(low, first - reach), min(high, third + reach)
    if low == high and not discrete:
        low, high = low - (abs(low) or 1) / 2, high + (abs(low) or 1) / 2
    bins = _MOST_BINS
    if spread and not discrete:
        bins = min(bins, ceil(max((high - low) / (2 * spread), 2) * count ** (1 / 3)))
    if step := 1 if discrete else _rounding(sample):
        # Each bin holds equally many of the possible values, or the bars would make a comb.
        values = round((high - low) / step) + 1
        each = ceil(values / bins)
        return np.asarray(low + step * (each * np.arange(ceil(values / each) + 1) - 0.5))
    doubles = (high - low) / np.spacing(max(abs(low), abs(high)))
    return np.linspace(low, high, max(1, int(min(bins, doubles / 4))) + 1)


def _rounding(sample: Array) -> float:
    """The step of the grid that the values lie on, or 0."""
    gaps = np.diff(np.unique(sample).astype(float))
    if not 1 < len(gaps) < len(sample) / 2:
        return 0
    steps = gaps / gaps.min()
    is_coarse = gaps.min() > 16 * np.spacing(np.abs(sample).max())
    return float(gaps.min()) if is_coarse and np.abs(steps - np.round(steps)).max() < 0.01 else 0
