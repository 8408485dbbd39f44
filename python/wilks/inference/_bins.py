"""The bins that intervals were sorted into."""

from __future__ import annotations

from math import inf

import numpy as np

from .._columns import Array

_MOST_STEPS = 10**5  # of a grid that is filled in


def edges_of_bins(lower: Array, upper: Array) -> Array | None:
    """Those of bins that cover the line, from -inf to inf, if every interval is one of them."""
    edges = np.unique(np.concatenate([lower, upper], dtype=float))
    edges = edges[np.isfinite(edges)]
    # Neighbours may give their common edge with different rounding.
    precision = 4 * max(np.finfo(np.result_type(end, np.float32)).eps for end in (lower, upper))
    is_new = np.diff(edges, prepend=-inf) > precision * np.abs(edges)
    edges = np.concatenate([[-inf], edges[is_new], [inf]])
    first, last = (np.searchsorted(edges, end, "right") - 1 for end in (lower, upper))
    if (last - first != 1).any():
        return None
    is_given = np.bincount(first, minlength=len(edges) - 1) > 0
    return np.concatenate([[-inf], _completed(edges[1:-1], is_given), [inf]])


def _completed(edges: Array, is_given: Array) -> Array:
    """Bins of one width come from rounding: their grid goes on through the gaps and into the tails.

    `is_given` is for the lower tail, each space between the finite edges, and the upper tail.
    """
    widths = np.diff(edges)[is_given[1:-1]]
    if len(widths) < 2:
        return edges
    width = np.median(widths)
    places = (edges - edges[0]) / width
    steps = np.round(places)
    if steps[-1] > _MOST_STEPS or np.abs(np.append(places - steps, widths / width - 1)).max() > 0.01:
        return edges
    before, after = (0 if is_open else int(steps[-1]) for is_open in is_given[[0, -1]])
    grid = edges[0] + width * np.arange(-before, steps[-1] + after + 1)
    grid[before + steps.astype(int)] = edges
    return np.asarray(grid)
