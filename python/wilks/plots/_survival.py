"""Survival curves, against an estimate that assumes no family."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._columns import Array
from .._model import Model
from ..families import Exponential
from ..inference._kaplan_meier import kaplan_meier
from ._canvas import DATA_COLOUR, label, legend
from ._rows import MOST_POINTS, Observed, choose, take

_MOST_OF_A_KIND = 100_000  # rows that are exact, and rows that are not
_MOST_STEPS = 2000
_MOST_CELLS = 200


class Lives(NamedTuple):
    """Each lies in (lower, upper], or is exact if they are equal, and was seen only in (after, through]."""

    lower: Array
    upper: Array
    after: Array
    through: Array
    weights: Array


def survival(ax: Any, seen: Observed, dists: Mapping[str, Model]) -> None:
    rows, weights, note = _thinned(seen, MOST_POINTS if seen.varies else _MOST_OF_A_KIND)
    ends = [
        np.broadcast_to(take(end, rows), rows.shape)
        for end in (seen.lower, seen.upper, seen.after, seen.through)
    ]
    name, dists = seen.name, dict(dists)
    if seen.varies:  # each row's cumulative hazard is exponential, whatever its predictors
        dist = seen.dist_of(rows)
        ends = [np.where(np.isinf(end), end, -dist.logsf(end)) for end in ends]
        name, dists = "fitted cumulative hazard", dict.fromkeys(dists, Exponential(1))
    else:
        dists = {title: seen.as_seen(dist) for title, dist in dists.items()}
    lives = Lives(ends[0], ends[1], ends[2], ends[3], weights)
    is_right = ((lives.lower == lives.upper) | (lives.upper == inf)).all() and (lives.through == inf).all()
    entries, low, high = _draw_kaplan_meier(ax, lives, not note) if is_right else _draw_turnbull(ax, lives)

    x = np.linspace(low, high, 400)
    for k, (title, dist) in enumerate(dists.items()):
        curve = dist.sf(x) / (dist.sf(lives.after.min()) if seen.varies else 1)
        style = "steps-post" if dist.law.discrete else "default"
        entries.append((ax.plot(x, curve, drawstyle=style, zorder=3 - k / 100)[0], title))
    is_conditional = seen.dist.cdf(lives.after.min()).max() > 1e-3 or lives.through.max() < inf
    label(ax, name, "survival" + " within the window" * bool(is_conditional and not seen.varies), note)
    legend(ax, entries)


def _thinned(seen: Observed, most: int) -> tuple[Array, Array, str]:
    """Exact and censored rows are thinned apart, so that rare events all stay."""
    is_exact, rows, weights, note = seen.lower == seen.upper, [], [], ""
    for kind in (np.flatnonzero(is_exact), np.flatnonzero(~is_exact)):
        own = None if seen.weights is None else seen.weights[kind]
        if len(kind) > most:
            total = len(kind) if own is None else own.sum()
            kind, own = kind[choose(len(kind), own, most, seen.rng)[0]], np.full(most, total / most)
            note = f"from a sample of the {len(is_exact):,} rows"
        rows.append(kind)
        weights.append(np.ones(len(kind)) if own is None else own)
    return np.concatenate(rows), np.concatenate(weights), note


def _draw_kaplan_meier(ax: Any, lives: Lives, has_band: bool) -> tuple[list[Any], float, float]:
    times, curve, variance = kaplan_meier(lives.lower, lives.lower == lives.upper, lives.weights, lives.after)
    finite = lives.lower[np.isfinite(lives.lower)]
    low, high = finite.min(), finite.max()
    start = max(lives.after.min(), 0 if low > 0 else -inf)
    low = start if low - start < high - low else low
    steps = np.unique(np.linspace(0, len(times) - 1, min(len(times), _MOST_STEPS)).astype(int))
    x, curve, variance = np.r_[low, times[steps], high], np.r_[1, curve[steps]], np.r_[0, variance[steps]]
    curve, variance = np.append(curve, curve[-1]), np.append(variance, variance[-1])
    entries = [(ax.step(x, curve, where="post", color=DATA_COLOUR, linewidth=1.2)[0], "Kaplan-Meier")]
    if has_band:
        with np.errstate(all="ignore"):  # on the scale of log(-log(survival)), which keeps it within 0 and 1
            stretch = np.exp(1.96 * np.sqrt(variance) / np.log(curve))
            limits = curve ** (1 / stretch), curve**stretch
        area = ax.fill_between(x, *limits, step="post", color=DATA_COLOUR, alpha=0.15, linewidth=0)
        entries.append((area, "95% pointwise band"))
    return entries, low, high


def turnbull(lives: Lives) -> tuple[Array, Array]:
    """Times, and the survival at each that maximises the likelihood.

    With many different ends, the intervals are widened to a grid.
    """
    lower = np.where(lives.lower == lives.upper, np.nextafter(lives.lower, -inf), lives.lower)
    ends = np.concatenate([lower, lives.upper, np.unique(lives.after), np.unique(lives.through)])
    times = np.unique(ends[np.isfinite(ends)])
    if len(times) > _MOST_CELLS:
        common = np.quantile(ends[np.isfinite(ends)], np.linspace(0, 1, _MOST_CELLS), method="nearest")
        times = np.unique(np.r_[common, np.linspace(times[0], times[-1], _MOST_CELLS // 4)])
    edges = np.r_[-inf, times, inf]

    def counts(low: Array, high: Array) -> Array:
        """The weight of the rows that span each pair of edges."""
        first, last = np.searchsorted(edges, low, "right") - 1, np.searchsorted(edges, high)
        table = np.bincount(first * len(edges) + last, lives.weights, len(edges) ** 2)
        return table.reshape(len(edges), -1)

    below = _core.empirical.turnbull(counts(lower, lives.upper), counts(lives.after, lives.through))
    return times, 1 - below[1:-1]


def _draw_turnbull(ax: Any, lives: Lives) -> tuple[list[Any], float, float]:
    times, curve = turnbull(lives)
    # Between two ends, the data do not say where the curve falls.
    points = ax.plot(times, curve, "o", color=DATA_COLOUR, markersize=4 if len(times) < 50 else 2)[0]
    return [(points, "Turnbull's estimate")], times[0], times[-1]
