"""Kaplan and Meier's estimate of survival."""

from __future__ import annotations

import numpy as np

from .._columns import Array


def kaplan_meier(
    ends: Array, is_event: Array, weights: Array, entries: Array | None = None
) -> tuple[Array, Array, Array]:
    """The times of events, the survival after each, and Greenwood's variance of its logarithm.

    A row is at risk after its entry and through its end.
    """
    times, position = np.unique(ends[is_event], return_inverse=True)
    events = np.bincount(position, weights[is_event], len(times))
    waiting = 0 if entries is None else _weight_from(entries, weights, times)
    at_risk = np.maximum(_weight_from(ends, weights, times) - waiting, events)
    with np.errstate(divide="ignore"):
        return times, np.cumprod(1 - events / at_risk), np.cumsum(events / at_risk / (at_risk - events))


def _weight_from(values: Array, weights: Array, times: Array) -> Array:
    """Of the rows whose value is at or above each time."""
    order = np.argsort(values)
    tails = np.append(np.cumsum(weights[order][::-1])[::-1], 0)
    return np.asarray(tails[np.searchsorted(values[order], times)])
