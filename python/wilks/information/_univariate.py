"""Divergences between univariate distributions, as integrals or sums in the core."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import inf, log, pi
from typing import Any, TypeAlias

import numpy as np

from .._evaluate import evaluate
from .._expr import Expr, Value, Values
from .._law import OPEN, Law
from .._model import Model
from ..composed import Truncated
from ..special import log1pmx, softplus
from ._magnitudes import log_size

_BESIDE_ZERO = 1e-300
# A mean converges only relative to its size. Where the distributions differ by little more than rounding, one
# of these is added to the integrand, and taken off the result.
_FLOORS = (0, 1e-20, 1e-15, 1e-10)
# Where minus the log-density of `q` is beyond this, it may overflow, or outweigh the underflow of `p`.
_LOG_DEEP = log(1e280)
_NEAREST = 1e-280  # to zero, beside which the quadrature needs room
_SURELY_INFINITE = 1500  # the log of an integrand, over however short a range

_Formula: TypeAlias = Callable[["_Side", "_Side", Expr], Value]


def divergence(p: Model, q: Model) -> Any:
    return _compute(_divergence, p, q, _FLOORS, lambda: cross_entropy(p, p))


def cross_entropy(p: Model, q: Model) -> Any:
    return _compute(_cross_entropy, p, q, [0], lambda: 0)


def _compute(formula: _Formula, p: Model, q: Model, floors: Iterable[float], rest: Callable[[], Any]) -> Any:
    """The mean of a formula that is the cross entropy less `rest`."""
    if p.law.discrete != q.law.discrete:
        discrete, continuous = (p, q) if p.law.discrete else (q, p)
        raise ValueError(
            f"{discrete!r} is discrete and {continuous!r} is continuous: a probability cannot be compared "
            "with a density"
        )
    if p.law.periodic != q.law.periodic:
        p, q = _on_turn_of(q, p), _on_turn_of(p, q)
    values = (*p._values.values(), *q._values.values())

    def run(formula: _Formula, floor: float = 0) -> Any:
        return evaluate(_apply, (formula, p.law, q.law), floor, *values, pure=p.law.pure and q.law.pure)

    result: Any = np.nan
    for floor in floors:
        if not np.isnan(result := np.where(np.isnan(result), run(formula, floor), result)).any():
            break
    if (is_deep := ~(np.isfinite(result) & (run(_depths) <= 1e-17 * np.abs(result)))).any():
        # A plain mean that is finite can only have missed a part; one in logs that is cut short, too.
        in_logs = run(_cross_entropy_in_logs)
        is_whole = (in_logs == inf) | (run(_doubt) < 1e-8)
        with np.errstate(invalid="ignore"):
            least = in_logs - rest()
        is_enough = result >= least - 1e-10 * np.minimum(abs(in_logs), 1e308)
        has_held = np.where(result == inf, ~is_whole | np.isnan(least), is_enough)
        result = np.where(~is_deep | has_held, result, np.where(is_whole, least, np.nan))
    if np.isnan(result).any():
        raise ArithmeticError(f"the mean under {p!r} of the log-density of {q!r} could not be found")
    return result if result.ndim else float(result)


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

    def __init__(self, law: Law, values: tuple[Expr, ...]) -> None:
        self.law = law
        self.values: Values = dict(zip(law.domains, values, strict=True))
        self.trace = values[0].trace
        first, last = map(self.trace.lift, law.support(self.values))
        # The support as (after, through], with None for an end that is always infinite.
        self.after: Value = None if self.trace.number(first) == -inf else first - 1 if law.discrete else first
        self.through = None if self.trace.number(last) == inf else last
        if law.has_atom and self.after is not None:
            self.after = np.minimum(self.after, -_BESIDE_ZERO)

    def log_density(self, y: Expr, beside_atom: bool) -> Value:
        """With an atom on either side, a mean gets it as the constant 0, and the densities as a variable."""
        if beside_atom and self.trace.number(y) == 0:
            return self.law.logpdf(y, self.values) if self.law.has_atom else self.trace.lift(-inf)
        at: Value = np.where(y == 0, _BESIDE_ZERO, y) if beside_atom else y
        return self.law.logpdf(at, self.values)

    def log_integral(self, *functions: Callable[[Expr], Value]) -> Value:
        """As `Trace.integral`, over the support."""
        return self.trace.integral(
            *self.law.range_within(None, None, self.values), self.law.discrete, *functions
        )

    def log_mass_outside(self, other: _Side) -> Value:
        """Of the other's support."""
        ends = ((other.after, False), (other.through, True))
        below, above = (
            self.trace.lift(-inf if end is None else self.law.log_tail(end, self.values, upper))
            for end, upper in ends
        )
        return np.logaddexp(below, above)


def _apply(formula: _Formula, first: Law, second: Law, floor: Expr, *values: Expr) -> Value:
    count = len(first.domains)
    p, q = _Side(first, values[:count]), _Side(second, values[count:])
    p.trace.is_between_integers = True
    return np.where(p.log_mass_outside(q) > -inf, inf, formula(p, q, floor))


def _cross_entropy(p: _Side, q: _Side, floor: Expr) -> Value:
    has_atom = p.law.has_atom or q.law.has_atom
    return p.law.expect(lambda y: floor - q.log_density(y, has_atom), p.values) - floor


def _divergence(p: _Side, q: _Side, floor: Expr) -> Value:
    """The integral of ``p log(p / q) - p + q``, which is nowhere negative and so does not cancel.

    It is taken as a mean under ``p + q``, so that the mass of either is found wherever it lies.
    """
    has_atom = p.law.has_atom or q.law.has_atom

    def share(y: Expr) -> Value:
        log_p, log_q = p.log_density(y, has_atom), q.log_density(y, has_atom)
        return floor + np.where(log_p == -inf, log_q > -inf, _share(log_q - log_p))

    window = OPEN if p.after is None and p.through is None else (p.after, p.through)
    within = np.exp(q.law.log_within(window, q.values)) * (q.law.expect(share, q.values, window) - floor)
    return np.maximum(p.law.expect(share, p.values) - floor + within + np.exp(q.log_mass_outside(p)), 0)


def _share(log_ratio: Value) -> Value:
    """``(exp(r) - 1 - r) / (exp(r) + 1)``."""
    r = np.minimum(log_ratio, 50)
    excess = np.expm1(r)
    return np.where(abs(r) < 0.5, -log1pmx(excess), excess - r) / (excess + 2)


def _log_loss(p: _Side, q: _Side, y: Expr, least: float = -inf) -> Value:
    """The log of ``p softplus(-log(q))``, where the log of the second factor is finite and above `least`."""
    has_atom = p.law.has_atom or q.law.has_atom
    size = log_size(softplus(-q.log_density(y, has_atom)))
    term = np.minimum(p.log_density(y, has_atom) + size, _SURELY_INFINITE)
    return np.where((size > least) & (size < inf) & ((abs(y) > _NEAREST) | (y == 0)), term, -inf)


def _depths(p: _Side, q: _Side, floor: Expr) -> Value:
    """The part of the cross entropy that a plain mean may get wrong."""
    return np.exp(p.log_integral(lambda y: _log_loss(p, q, y, _LOG_DEEP)))


def _cross_entropy_in_logs(p: _Side, q: _Side, floor: Expr) -> Value:
    """By ``-x = softplus(-x) - softplus(x)``, of which only the first term can be vast."""

    def gain(y: Expr) -> Value:
        log_q = q.log_density(y, p.law.has_atom or q.law.has_atom)
        return np.where(log_size(log_q) == inf, -inf, softplus(log_q))

    at_zero = np.exp(_log_loss(p, q, p.trace.lift(0))) if p.law.has_atom else 0
    return at_zero + np.exp(p.log_integral(lambda y: _log_loss(p, q, y))) - p.law.expect(gain, p.values)


def _doubt(p: _Side, q: _Side, floor: Expr) -> Value:
    """The share of that first term within an octave of where a formula gives out, plus any lost mass."""

    def is_near_the_end(y: Expr) -> Value:
        is_extreme, found = (abs(y) > 1e30) | (abs(y) < 1e-30), abs(y) < 2 * _NEAREST
        for beside in (2 * y, y / 2):
            has_overflowed = log_size(q.law.logpdf(beside, q.values)) == inf
            found = found | np.where(p.law.logpdf(beside, p.values) > -inf, has_overflowed, is_extreme)
        return found & (y != 0)

    atom = np.exp(p.law.logpdf(p.trace.lift(0), p.values)) if p.law.has_atom else 0
    mass = atom + np.exp(p.log_integral(lambda y: p.log_density(y, p.law.has_atom)))
    return p.log_integral(lambda y: _log_loss(p, q, y), is_near_the_end) + abs(mass - 1)
