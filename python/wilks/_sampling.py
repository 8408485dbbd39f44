"""Random values of a law, also inside a window."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, log, nan

import numpy as np

from . import _core
from ._columns import Array
from ._evaluate import sampler
from ._expr import Expr, Value, Values
from ._law import Law, Window, only_where
from ._variates import Variates

# The law's own quantiles serve a window unless its share underflows, or is lost beside its tail.
_LEAST_LOG_SHARE, _LEAST_LOG_RATIO = -600, -12


def sampler_of(
    law: Law, values: Values, shape: tuple[int, ...], window: Sequence[Value] = (None, None)
) -> tuple[_core.resampling.Sampler, tuple[Array, ...], list[float]]:
    """The sampler with its columns and settings. An end of the window is None, a number or an array."""
    lower, upper = window
    args = [values[name] for name in law.domains] + [end for end in window if end is not None]
    return sampler(_formula, (law, lower is not None, upper is not None), args, shape, law.pure)


def _formula(law: Law, has_lower: bool, has_upper: bool, rng: Variates, *args: Expr) -> Value:
    window = args[len(law.domains)] if has_lower else None, args[-1] if has_upper else None
    return variate_within(law, rng, dict(zip(law.domains, args, strict=False)), window)


def variate_within(law: Law, rng: Variates, p: Values, window: Window) -> Value:
    """A random value, given that it lies in (lower, upper]: a plain one if that does, else by inversion."""
    lower, upper = window
    if lower is None and upper is None:
        return law.variate(rng, p)
    if law.periodic:  # an arc need not lie on the turn that plain values do
        return _solve(law, rng.uniform(), p, window)
    low, high = -inf if lower is None else lower, inf if upper is None else upper
    plain = law.variate(rng, p)
    is_inside = (plain > low) & (plain <= high)
    y = np.where(is_inside, plain, _invert(law, only_where(~is_inside, rng.uniform()), p, window))
    # Rounding must not leave the window.
    if lower is not None:
        y = np.where(
            y <= low, np.floor(low) + 1 if law.discrete else low + abs(low) * 2.0**-52 + 2.0**-1022, y
        )
    return y if upper is None else np.where(y > high, np.floor(high) if law.discrete else high, y)


def _invert(law: Law, share: Expr, p: Values, window: Window) -> Value:
    lower, upper = window
    log_mass = law.log_within(window, p)
    is_high: Value = upper is None
    log_beyond: Value = -inf
    if lower is not None and upper is not None:
        below = law.log_tail(lower, p, upper=False)
        is_high = below > log(0.5)
        log_beyond = np.where(is_high, law.log_tail(upper, p, upper=True), below)
    is_plain = (log_mass > _LEAST_LOG_SHARE) & (log_mass > log_beyond + _LEAST_LOG_RATIO)
    tail = only_where(is_plain, np.minimum(np.exp(log_beyond) + share * np.exp(log_mass), 1 - 2.0**-53))
    tail = only_where(share > 0, tail)
    if isinstance(is_high, bool):
        y = law.quantile_inside(tail, p, is_high)
    else:
        from_above = law.quantile_inside(only_where(is_high, tail), p, upper=True)
        y = np.where(is_high, from_above, law.quantile_inside(only_where(~is_high, tail), p, upper=False))
    return np.where(is_plain, y, _solve(law, only_where(~is_plain, share), p, window))


def _solve(law: Law, share: Expr, p: Values, window: Window) -> Value:
    """The value that cuts this share off the window, found in logs."""
    lower, upper = window
    target = np.log(share) + law.log_within(window, p)

    def excess(t: Expr) -> Value:
        if upper is None:
            return target - law.log_tail(t, p, upper=True)
        return law.log_within((lower, t), p) - target

    first, last = law.range_within(lower, upper, p)
    if law.discrete:
        first, last = np.floor(first) + 1, np.floor(last)
    return share.trace.root(excess, only_where(share > 0, first), last, nan, law.discrete)
