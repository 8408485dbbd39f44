"""Random values of a law, also inside a window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, log, nan, prod
from typing import Any

import numpy as np

from . import _core
from ._columns import Array
from ._evaluate import evaluate, sampler, shape_of
from ._expr import Expr, Trace, Value, Values
from ._law import OPEN, Law, Window, only_where
from ._variates import Variates

# The law's own quantiles serve a window unless its share underflows, or is lost beside its tail.
_LEAST_LOG_SHARE, _LEAST_LOG_RATIO = -600, -12

# A quantile that needs integrals is interpolated, by cubics on equal cells of the share's logit.
_CELLS, _STEP = 768, 1 / 32
_WORTH_A_TABLE = 4 * _CELLS
_TOLERANCE = 1e-9  # of the logit, in the middle of a cell


def sampler_of(
    law: Law,
    values: Values,
    shape: tuple[int, ...],
    window: Sequence[Value] = (None, None),
    is_reused: bool = False,
) -> tuple[_core.resampling.Sampler, tuple[Array, ...], list[float]]:
    """The sampler with its columns and settings. An end of the window is None, a number or an array."""
    fixed = law, window[0] is not None, window[1] is not None
    args = [values[name] for name in law.domains] + [end for end in window if end is not None]
    if (
        not law.pure
        and (is_reused or prod(shape) > _WORTH_A_TABLE)
        and not shape_of(args)
        and _integrates(law)
    ):
        compiled, columns, settings = sampler(_from_table, fixed, args, shape, pure=False)
        return compiled, columns, settings + _table(fixed, args)
    return sampler(_direct, fixed, args, shape, law.pure)


def _unpacked(law: Law, has_lower: bool, has_upper: bool, args: Sequence[Expr]) -> tuple[Values, Window]:
    window = args[len(law.domains)] if has_lower else None, args[-1] if has_upper else None
    return dict(zip(law.domains, args, strict=False)), window


def _underlying(
    law: Law, has_lower: bool, has_upper: bool, args: Sequence[Expr]
) -> tuple[Law, Values, Window, Callable[[Value], Value]]:
    return law.underlying(*_unpacked(law, has_lower, has_upper, args))


def _direct(law: Law, has_lower: bool, has_upper: bool, rng: Variates, *args: Expr) -> Value:
    return variate_within(law, rng, *_unpacked(law, has_lower, has_upper, args))


def variate_within(law: Law, rng: Variates, p: Values, window: Window) -> Value:
    """A random value, given that it lies in (lower, upper]: a plain one if that does, else by inversion."""
    lower, upper = window
    if lower is None and upper is None:
        return law.variate(rng, p)
    if law.periodic:  # an arc need not lie on the turn that plain values do
        return _solve(law, rng.uniform(), p, window)
    low: Value = -inf if lower is None else lower
    high: Value = inf if upper is None else upper
    plain = law.variate(rng, p)
    is_inside = (plain > low) & (plain <= high)
    base, q, image, back = law.underlying(p, window)
    y: Value = np.where(
        is_inside, plain, back(_invert(base, only_where(~is_inside, rng.uniform()), q, image))
    )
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


class _IntegralFinder(Trace):
    has_found = False

    def integral(self, *args: Any) -> Expr:
        self.has_found = True
        return super().integral(*args)


def _integrates(law: Law) -> bool:
    """Whether the law has a density, and both its draws and its tails need integrals of that."""
    if law.discrete or law.has_atom or law.periodic:
        return False
    draws, tails = _IntegralFinder(), _IntegralFinder()
    p, q = (
        {name: trace.apply("setting", index=k) for k, name in enumerate(law.domains)}
        for trace in (draws, tails)
    )
    if law.underlying(p, OPEN)[0].may_lack_mass:  # a table of its quantiles would put that mass on the edge
        return False
    law.variate(Variates(draws, 0), p)
    law.log_tail(tails.apply("column"), q, upper=False)
    return draws.has_found and tails.has_found


def _quantile(law: Law, share: Expr, p: Values, window: Window) -> Value:
    """It may rise or fall with the share."""
    if window[0] is None and window[1] is None:
        return law.quantile_inside(share, p, upper=False)
    return _solve(law, share, p, window)


def _knot(law: Law, has_lower: bool, has_upper: bool, share: Expr, *args: Expr) -> Value:
    law, p, window, _ = _underlying(law, has_lower, has_upper, args)
    return _quantile(law, share, p, window)


def _density(law: Law, has_lower: bool, has_upper: bool, y: Expr, *args: Expr) -> Value:
    law, p, window, _ = _underlying(law, has_lower, has_upper, args)
    return np.exp(law.logpdf(y, p) - law.log_within(window, p))


def _table(fixed: tuple[Law, bool, bool], args: list[Value]) -> list[float]:
    """Four coefficients for each cell; NaN where the cubic misses the quantile in its middle."""
    share = 1 / (1 + np.exp(np.arange(_CELLS, -_CELLS - 1, -1) * _STEP / 2))
    y = evaluate(_knot, fixed, share, *args, pure=False)
    with np.errstate(all="ignore"):
        rate = (
            np.sign(y[_CELLS + 1] - y[_CELLS])
            * share
            * (1 - share)
            / evaluate(_density, fixed, y, *args, pure=False)
        )
        first, rise, before, after = y[:-2:2], np.diff(y[::2]), _STEP * rate[:-2:2], _STEP * rate[2::2]
        cubics = np.column_stack([first, before, 3 * rise - 2 * before - after, before + after - 2 * rise])
        miss = np.abs((first + rise / 2 + (before - after) / 8 - y[1::2]) / rate[1::2])
    return list(np.where((miss < _TOLERANCE)[:, None], cubics, nan).ravel().tolist())


def _from_table(law: Law, has_lower: bool, has_upper: bool, rng: Variates, *args: Expr) -> Value:
    share = rng.uniform()
    place = (np.log(share) - np.log1p(-share)) / _STEP + _CELLS / 2
    cell = only_where(place >= 0, np.floor(place))
    y: Value = 0
    for power in reversed(range(4)):
        y = y * (place - cell) + rng.setting(len(args) + 4 * cell + power)
    law, p, window, back = _underlying(law, has_lower, has_upper, args)
    return back(np.where(np.isnan(y), _quantile(law, only_where(np.isnan(y), share), p, window), y))
