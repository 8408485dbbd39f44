"""Divergences between univariate distributions, as integrals or sums in the core."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, log, pi
from typing import Any

import numpy as np

from .._evaluate import evaluate
from .._expr import Expr, Value, Values
from .._law import OPEN, Law
from .._model import Model
from ..composed import Truncated
from ..special import log1pmx, softplus
from ._far_tails import FarTails
from ._magnitudes import log_size

_BESIDE_ZERO = 1e-300
# A mean converges only relative to its size. Where the distributions differ by little more than rounding, one
# of these is added to the integrand, and taken off the result.
_FLOORS = (0, 1e-20, 1e-15, 1e-10)
# Where minus the log-density of `q` is beyond this, it may overflow, or outweigh the underflow of `p`.
_LOG_DEEP = log(1e280)
_NEAREST = 1e-280  # to zero, beside which the quadrature needs room
_SURELY_INFINITE = 1500  # the log of an integrand, over however short a range


def divergence(p: Model, q: Model) -> Any:
    pair, mean = _Pair(p, q), np.array(np.nan)
    for floor in _FLOORS:
        mean = np.where(np.isnan(mean), pair.run(_divergence, floor), mean)
        if np.all(pair.is_infinite | ~np.isnan(mean)):
            break
    return pair.verified(mean, lambda: cross_entropy(p, p))


def cross_entropy(p: Model, q: Model) -> Any:
    pair = _Pair(p, q)
    return pair.verified(pair.run(_cross_entropy), lambda: 0)


class _Pair:
    def __init__(self, p: Model, q: Model) -> None:
        if p.law.discrete != q.law.discrete:
            discrete, continuous = (p, q) if p.law.discrete else (q, p)
            raise ValueError(
                f"{discrete!r} is discrete and {continuous!r} is continuous: a probability cannot be "
                "compared with a density"
            )
        if p.law.periodic != q.law.periodic:
            p, q = _on_turn_of(q, p), _on_turn_of(p, q)
        self.p, self.q = p, q
        is_outside = self.run(_is_outside) != 0
        self._tails = FarTails(p, q, is_outside.ndim)
        self.is_infinite = is_outside | self._tails.diverge()

    def run(self, formula: Callable[..., Value], *args: float) -> Any:
        p, q = self.p, self.q
        values = (*p._values.values(), *q._values.values(), *args)
        return evaluate(_apply, (formula, p.law, q.law), *values, pure=p.law.pure and q.law.pure)

    def verified(self, mean: Any, rest: Callable[[], Any]) -> Any:
        """From a plain mean of the cross entropy less `rest`, which may have missed a far tail."""
        is_sound = np.isfinite(mean) & (self.run(_depths) <= 1e-17 * np.abs(mean))
        if not np.all(is_settled := is_sound | self.is_infinite):
            mean = np.where(is_settled, mean, self._with_far_tails(mean, rest()))
        mean = np.where(self.is_infinite, inf, mean)
        if np.isnan(mean).any():
            raise ArithmeticError(
                f"the mean under {self.p!r} of the log-density of {self.q!r} could not be found"
            )
        return mean if mean.ndim else float(mean)

    def _with_far_tails(self, mean: Any, rest: Any) -> Any:
        """A plain mean that is finite can only have missed a part; one in logs that is cut short, too."""
        in_logs = self.run(_cross_entropy_in_logs)
        is_whole = (in_logs == inf) | (self.run(_doubt) < 1e-8)
        with np.errstate(invalid="ignore"):
            least = in_logs - rest
        is_enough = mean >= least - 1e-10 * np.minimum(abs(in_logs), 1e308)
        has_held = np.where(mean == inf, ~is_whole | np.isnan(least), is_enough)
        mean = np.where(has_held, mean, np.where(is_whole, least, np.nan))
        return np.where((mean == inf) & self._tails.may_feign_infinity(), np.nan, mean)


def _on_turn_of(other: Model, model: Model) -> Model:
    """A circular model, on the turn that holds a model on the line."""
    if not model.law.periodic:
        return model
    lower, upper = other.support()
    if not np.all(upper - lower <= 2 * pi * (1 + 1e-12)):
        raise ValueError(
            f"{model!r} is on a circle, but {other!r} spans more than one turn; choose a turn, as in "
            "Truncated(model, -np.pi, np.pi)"
        )
    return Truncated(model, lower, np.maximum(upper, lower + 2 * pi))


class _Side:
    """One of the two distributions, traced."""

    def __init__(self, law: Law, values: tuple[Expr, ...], other: Law) -> None:
        self.law, self._beside_atom = law, law.has_atom or other.has_atom
        self.values: Values = dict(zip(law.domains, values, strict=True))
        self.trace = values[0].trace
        first, last = map(self.trace.lift, law.support(self.values))
        # The support as (after, through], with None for an end that is always infinite.
        self.after: Value = None if self.trace.number(first) == -inf else first - 1 if law.discrete else first
        self.through = None if self.trace.number(last) == inf else last
        if law.has_atom and self.after is not None:
            self.after = np.minimum(self.after, -_BESIDE_ZERO)

    def log_density(self, y: Expr) -> Value:
        """With an atom on either side, a mean gets it as the constant 0, and the densities as a variable."""
        if self._beside_atom and self.trace.number(y) == 0:
            return self.law.logpdf(y, self.values) if self.law.has_atom else self.trace.lift(-inf)
        at: Value = np.where(y == 0, _BESIDE_ZERO, y) if self._beside_atom else y
        return self.law.logpdf(at, self.values)

    def log_integral(self, *functions: Callable[[Expr], Value]) -> Value:
        """As `Trace.integral`, over the support."""
        return self.trace.integral(
            *self.law.range_within(None, None, self.values), self.law.discrete, *functions
        )

    def log_tails_outside(self, other: _Side) -> list[Expr]:
        """The mass below the other's support, and that above."""
        return [
            self.trace.lift(-inf if end is None else self.law.log_tail(end, self.values, upper))
            for end, upper in ((other.after, False), (other.through, True))
        ]


def _apply(formula: Callable[..., Value], first: Law, second: Law, *values: Expr) -> Value:
    middle, end = len(first.domains), len(first.domains) + len(second.domains)
    p, q = _Side(first, values[:middle], second), _Side(second, values[middle:end], first)
    p.trace.is_between_integers = True
    return formula(p, q, *values[end:])


def _is_outside(p: _Side, q: _Side) -> Value:
    """Whether `p` has mass beyond the ends of `q`, though so little that even its logarithm overflows."""
    return np.logical_or(*((tail > -inf) | (log_size(tail) < inf) for tail in p.log_tails_outside(q)))


def _cross_entropy(p: _Side, q: _Side) -> Value:
    return p.law.expect(lambda y: -q.log_density(y), p.values)


def _divergence(p: _Side, q: _Side, floor: Expr) -> Value:
    """The integral of ``p log(p / q) - p + q``, which is nowhere negative and so does not cancel.

    It is taken as a mean under ``p + q``, so that the mass of either is found wherever it lies.
    """

    def share(y: Expr) -> Value:
        log_p, log_q = p.log_density(y), q.log_density(y)
        return floor + np.where(log_p == -inf, log_q > -inf, _share(log_q - log_p))

    window = OPEN if p.after is None and p.through is None else (p.after, p.through)
    within = np.exp(q.law.log_within(window, q.values)) * (q.law.expect(share, q.values, window) - floor)
    outside = sum(map(np.exp, q.log_tails_outside(p)))
    return np.maximum(p.law.expect(share, p.values) - floor + within + outside, 0)


def _share(log_ratio: Value) -> Value:
    """``(exp(r) - 1 - r) / (exp(r) + 1)``."""
    r = np.minimum(log_ratio, 50)
    excess = np.expm1(r)
    return np.where(abs(r) < 0.5, -log1pmx(excess), excess - r) / (excess + 2)


def _log_loss(p: _Side, q: _Side, y: Expr, least: float = -inf) -> Value:
    """The log of ``p softplus(-log(q))``, where the log of the second factor is finite and above `least`."""
    size = log_size(softplus(-q.log_density(y)))
    term = np.minimum(p.log_density(y) + size, _SURELY_INFINITE)
    return np.where((size > least) & (size < inf) & ((abs(y) > _NEAREST) | (y == 0)), term, -inf)


def _depths(p: _Side, q: _Side) -> Value:
    """The part of the cross entropy that a plain mean may get wrong."""
    return np.exp(p.log_integral(lambda y: _log_loss(p, q, y, _LOG_DEEP)))


def _cross_entropy_in_logs(p: _Side, q: _Side) -> Value:
    """By ``-x = softplus(-x) - softplus(x)``, of which only the first term can be vast."""

    def gain(y: Expr) -> Value:
        log_q = q.log_density(y)
        return np.where(log_size(log_q) == inf, -inf, softplus(log_q))

    at_zero = np.exp(_log_loss(p, q, p.trace.lift(0))) if p.law.has_atom else 0
    return at_zero + np.exp(p.log_integral(lambda y: _log_loss(p, q, y))) - p.law.expect(gain, p.values)


def _doubt(p: _Side, q: _Side) -> Value:
    """The share of that first term within an octave of where a formula gives out, plus any lost mass."""

    def is_near_the_end(y: Expr) -> Value:
        is_extreme, found = (abs(y) > 1e30) | (abs(y) < 1e-30), abs(y) < 2 * _NEAREST
        for beside in (2 * y, y / 2):
            has_overflowed = ~(log_size(q.law.logpdf(beside, q.values)) < inf)
            found = found | np.where(p.law.logpdf(beside, p.values) > -inf, has_overflowed, is_extreme)
        return found & (y != 0)

    atom = np.exp(p.law.logpdf(p.trace.lift(0), p.values)) if p.law.has_atom else 0
    mass = atom + np.exp(p.log_integral(p.log_density))
    return p.log_integral(lambda y: _log_loss(p, q, y), is_near_the_end) + abs(mass - 1)
