"""Tells a component of a mixture that has collapsed onto a few points from one that is merely narrow."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import log

import numpy as np

from .._expr import Value, Values
from .._law import Law, only_where

# Pairs of a number of rows and a factor: a spike holds fewer rows, and is so much narrower than the rest.
_ALWAYS = ((3.5, 5), (6.5, 50))
_IF_BY_CHANCE = (10.5, 10)


def spikes(
    laws: Sequence[Law], fractions: Sequence[Value], shares: Sequence[Value], p: Values
) -> list[Value]:
    """For each component whose width is free, whether it is a spike.

    `shares` are those of the rows that are seen, which truncation makes differ from the `fractions`.
    """
    trace = fractions[0].trace
    counts: list[Value] = [share.sum() for share in shares]
    needed = reduce(np.minimum, counts) < _IF_BY_CHANCE[0]
    quartiles = [
        [law.quantile_inside(only_where(needed, 0.25), p, upper) for upper in (False, True)] for law in laws
    ]
    widths = [np.log(high - low) for low, high in quartiles]
    usual = sum(share * width for share, width in zip(shares, widths, strict=True))

    def is_spike(k: int) -> Value:
        def is_within(rows: float, factor: float) -> Value:
            return (counts[k] < rows) & (usual - widths[k] > (1 - shares[k]) * log(factor))

        # The gain in log-likelihood from a cluster of this height, against the most that chance gives.
        middle = (quartiles[k][0] + quartiles[k][1]) / 2
        heights = [
            fraction * np.exp(law.logpdf(middle, p)) for law, fraction in zip(laws, fractions, strict=True)
        ]
        height = heights.pop(k) / sum(heights)
        gain = counts[k] * ((1 + 1 / height) * np.log1p(height) - 1)
        is_chance = gain < 1.5 * np.log(sum(counts)) + 4
        return reduce(
            np.maximum, (is_within(*pair) for pair in _ALWAYS), is_within(*_IF_BY_CHANCE) & is_chance
        )

    return [is_spike(k) for k, law in enumerate(laws) if trace.lift(law.std(p)).on_parameters]
