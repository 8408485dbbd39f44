"""Confidence intervals from the replicates of some quantities, which are the columns of a matrix."""

from __future__ import annotations

from math import inf

import numpy as np

from .._columns import Array
from .._evaluate import evaluate
from .._expr import Value, apply

# A regression on the scores needs so many replicates for each of them.
_REPLICATES_FOR_SCORE = 4


def percentiles(values: Array, shares: Array) -> Array:
    """For each column its own quantile, among the values that are not NaN. They may be infinite."""
    ordered, counts = np.sort(values, axis=0), (values == values).sum(axis=0)
    place = np.nan_to_num(shares * np.maximum(counts - 1, 0))
    below, above = (
        ordered[end.astype(int), np.arange(len(place))] for end in (np.floor(place), np.ceil(place))
    )
    with np.errstate(invalid="ignore"):
        between = below + (place - np.floor(place)) * (above - below)
    return np.asarray(np.where(below == -inf, below, np.where(above == inf, above, between)))


def corrected_shares(values: Array, estimates: Array, acceleration: Array, share: float) -> Array:
    """Efron's BCa: where among the replicates the end lies that leaves this share of confidence below it."""
    counts = (values == values).sum(axis=0)
    below = ((values < estimates).sum(axis=0) + (values == estimates).sum(axis=0) / 2).clip(0.5, counts - 0.5)
    return np.asarray(evaluate(_bca, (), below / np.maximum(counts, 1), acceleration, share, pure=True))


def _bca(below: Value, acceleration: Value, share: Value) -> Value:
    bias = apply("ndtri", below)
    z = bias + apply("ndtri", share)
    return np.where(acceleration * z < 1, apply("ndtr", bias + z / (1 - acceleration * z)), z > 0)


def accelerations(values: Array, scores: Array) -> Array:
    """A sixth of the skewness of the score in each quantity's least favourable direction.

    That direction is found by regressing the quantity's ranks on the replicates' scores.
    """
    result = np.zeros(values.shape[1])
    is_usable = np.isfinite(scores).all(axis=1)
    values, scores = values[is_usable], scores[is_usable]
    if not 0 < _REPLICATES_FOR_SCORE * scores.shape[1] <= len(scores):
        return result
    scores = scores - scores.mean(axis=0)
    sizes = np.abs(scores).max(axis=0)
    scores /= np.where(sizes > 0, sizes, 1)
    counts = (values == values).sum(axis=0)
    ranks = np.where(values == values, values.argsort(axis=0).argsort(axis=0) - (counts - 1) / 2, 0)
    linear = scores @ np.linalg.lstsq(scores, ranks, rcond=1e-8)[0]
    spread = np.mean(linear * linear, axis=0)
    np.divide(np.mean(linear * linear * linear, axis=0), 6 * spread**1.5, result, where=spread > 0)
    return result
