"""Pieces that several families share."""

from math import log

import numpy as np

from .._expr import Value
from ..special import log1mexp, log1pmx, log_ndtr, log_ndtr_scaled, stirling_error


def given_or(given: Value, estimate: Value) -> Value:
    """For starting rules: a slot's value if it is fixed."""
    return estimate if given is None else given


def positive_middle(y: Value) -> Value:
    """The median, or the mean if ties make that zero."""
    return np.where(y.median() > 0, y.median(), y.mean())


def skewness(y: Value) -> Value:
    return (((y - y.mean()) / y.std()) ** 3).mean()


def accurate_tail(direct: Value, other: Value) -> Value:
    """The log of a tail, from two formulas that are each accurate while their own tail is small."""
    return np.where(other < log(0.5), log1mexp(other), direct)


def log_rising_rest(a: Value, h: Value) -> Value:
    """``gammaln(a + h) - gammaln(a) - h * log(a)``, which vanishes as `a` grows."""
    errors = stirling_error(a + h) - stirling_error(a)
    return a * log1pmx(h / a) + (h - 0.5) * np.log1p(h / a) + errors


def gammaln_bend(a: Value, h: Value) -> Value:
    """``gammaln(a + 2 * h) - 2 * gammaln(a + h) + gammaln(a)``, also for a small step."""
    # Below this step it is proportional to the step's square, to as many digits as the difference keeps.
    wide = np.where(abs(h) < 1e-4 * a, 1e-4 * a, h)
    first = a + (h - wide)
    return (log_rising_rest(first, 2 * wide) - 2 * log_rising_rest(first, wide)) * (h / wide) ** 2


def log_mills_ratio(centre: Value, half: Value) -> Value:
    """``log_ndtr_scaled(centre - half) - log_ndtr_scaled(centre + half)``, also where the two are close."""
    # Below this width it is proportional to the width, to more digits than the difference would keep.
    wide = np.maximum(half, 1e-5 * np.maximum(1, -centre))
    low, high = centre - wide, centre + wide
    right = log_ndtr(low) - log_ndtr(high) - 2 * centre * wide
    return np.where(centre > 0, right, log_ndtr_scaled(low) - log_ndtr_scaled(high)) * (half / wide)


def quartile_range(y: Value) -> Value:
    """The distance between the quartiles, or one like it if ties make that zero."""
    distance = y.quantile(0.75) - y.quantile(0.25)
    return np.where(distance > 0, distance, 1.5 * y.std())


def clusters(y: Value) -> list[Value]:
    """Starts for the location of a narrow, heavy-tailed density: any cluster can hold the best root."""
    return [y.quantile((k + 0.5) / 41) for k in range(41)]


def just_below(share: Value) -> Value:
    """Less the rounding that it has as a count's `cdf`, so that its step counts as reached."""
    return np.exp(np.log(share) * (1 + 4e-15)) * (1 - 2.0**-52)


def just_above(share: Value) -> Value:
    """The same for a count's `sf`."""
    return np.exp(np.log(share) * (1 - 4e-15)) * (1 + 2.0**-52)
