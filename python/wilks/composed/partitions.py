"""Ways to divide a sample among the components of a mixture, to start searches from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from .._expr import Expr, Value
from .._law import only_where

_LLOYD_STEPS = 3
_CELLS, _PEAK, _FLANK = 96, 2, 3  # of equal counts: in all, in a peak, and on each side of it
_LEAST_SLICE = 0.02  # of the rows
_FEWEST_ROWS = 5  # of a component that is not taken for a collapsed one


class Part(NamedTuple):
    rows: Value
    weight: Value  # in proportion to the component's fraction


def assignments(y: Expr, kinds: list[str]) -> Iterator[list[Part]]:
    """A part for each component, in many ways. Components of one kind need not take turns."""
    count, random = len(kinds), Random(0)
    shuffled = [random.sample(range(count), count) for _ in range(50)]
    distinct: dict[frozenset[tuple[str, int]], list[int]] = {}
    for order in (list(range(count)), list(reversed(range(count))), *shuffled):
        distinct.setdefault(frozenset(zip(kinds, order, strict=True)), order)
    orders = list(distinct.values())
    for number, parts in enumerate(_partitions(y, count)):
        is_thorough = number < 4 or len(orders) == 2
        for order in orders[:6] if is_thorough else [orders[number % len(orders)]]:
            yield [parts[k] for k in order]


def _partitions(y: Expr, count: int) -> Iterator[list[Part]]:
    """The same ones every time: clusters first, then uneven slices, then parts that overlap."""
    shares = [k / count for k in range(1, count)]
    by_count = [y.quantile(share) for share in shares]
    low, high = y.quantile(0.002), y.quantile(0.998)
    by_width = [low + share * (high - low) for share in shares]
    yield _slices(y, by_count)
    yield _slices(y, _k_means(y, by_count))
    yield _slices(y, _k_means(y, by_width))
    distance = abs(y - y.median())
    yield [Part(distance <= distance.quantile(share), 1) for share in (*shares, 1)]

    random = Random(count)
    for _ in range(4 * count - 4):
        yield _slices(y, [y.quantile(share) for share in _spread_out(random, count - 1)])
        places = sorted(random.random() for _ in shares)
        yield _slices(y, _k_means(y, [low + place * (high - low) for place in places]))
    yield from _bumps(y, count, random)


def _bumps(y: Expr, count: int, random: Random) -> Iterator[list[Part]]:
    """One component lies over the others: a narrow bump, a wide background, or a rare cluster in a tail."""

    def bump(first: Value, width: Value) -> Part:
        return Part((y >= y.quantile(first)) & (y <= y.quantile(np.minimum(first + width, 1))), width / 2)

    rests, widths = [], [0.25, 0.1] * 2 * count
    for k, width in enumerate(widths):
        rests.append(_slices(y, _k_means(y, [y.quantile(share) for share in _spread_out(random, count - 2)])))
        yield [*rests[k], bump((1 - width) * (k / (len(widths) - 1)), width)]
    # In a small sample the slices reach as far. These then repeat the outer bumps, and cost no search.
    fewest = _FEWEST_ROWS / y.trace.lift(1).sum()
    for share in (fewest, np.sqrt(fewest * _LEAST_SLICE)):
        low, high = (np.where(fewest < _LEAST_SLICE, share, widths[k]) for k in (0, -1))
        yield [*rests[0], bump(0, low)]
        yield [*rests[-1], bump(1 - high, high)]
    has_cells = fewest < 1 / _CELLS
    first = _sharpest_peak(y, only_where(has_cells, 1 / _CELLS))
    yield [*rests[0], bump(np.where(has_cells, first, 0), np.where(has_cells, _PEAK / _CELLS, widths[0]))]


def _sharpest_peak(y: Expr, cell: Value) -> Value:
    """The share of the rows below the few cells that are narrowest beside their flanks."""
    edges = [y.quantile((k + 0.5) * cell) for k in range(_CELLS)]
    best: Value = 0
    sharpest: Value = 0
    for k in range(_FLANK, _CELLS - _PEAK - _FLANK):
        outer_low, low, high, outer_high = (edges[k + step] for step in (-_FLANK, 0, _PEAK, _PEAK + _FLANK))
        sharpness = np.minimum(low - outer_low, outer_high - high) / (high - low)
        is_better = (sharpness > sharpest) & (high > low)
        best, sharpest = np.where(is_better, k, best), np.where(is_better, sharpness, sharpest)
    return (best + 0.5) * cell


def _spread_out(random: Random, count: int) -> list[float]:
    """Sorted shares, more often near 0 and 1, where small components stand out."""
    return sorted(0.5 - (0.5 - _LEAST_SLICE) * float(np.cos(np.pi * random.random())) for _ in range(count))


def _slices(y: Expr, cuts: Sequence[Value]) -> list[Part]:
    """Both sides get the rows on a cut, so that ties leave no slice empty."""
    slices = [(y >= low) & (y <= high) for low, high in pairwise([-inf, *cuts, inf])]
    return [Part(rows, rows.mean()) for rows in slices]


def _k_means(y: Expr, cuts: Sequence[Value]) -> Sequence[Value]:
    for _ in range(_LLOYD_STEPS if cuts else 0):
        centres = []
        for part, (low, high) in zip(_slices(y, cuts), pairwise([y.min(), *cuts, y.max()]), strict=True):
            with y.trace.among(part.rows):
                centres.append(np.where(part.weight > 0, y.mean(), (low + high) / 2))
        cuts = [(left + right) / 2 for left, right in pairwise(centres)]
    return cuts
