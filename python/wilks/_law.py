"""The mathematics of a univariate family on traced values, with all that follows from its log-density."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf, log, nan
from typing import Any, TypeAlias

import numpy as np

from ._cache import cached_property
from ._columns import Array
from ._domains import Domain
from ._evaluate import evaluate
from ._expr import Expr, Trace, Value, Values
from ._variates import Variates
from .special import log1mexp

Window: TypeAlias = tuple[Expr | None, Expr | None]  # (lower, upper], with None for an open end
OPEN: Window = (None, None)


@dataclass(frozen=True, eq=False)
class Limit:
    """A law that a larger one tends to. Parameters of the same name in both are the same."""

    law: Law
    # Where the larger law's other parameters go. Those left out lose their meaning on the way; those that are
    # NaN have no effect there, and so may as well be known.
    at: Mapping[str, float]
    near: Callable[[Values], Values]  # values for them that come close, from the limit's parameters


class Law(ABC):
    """Its formulas may assume a `y` inside the support. Methods without `_inside` hold for every `y`."""

    name: str
    domains: Mapping[str, Domain]
    discrete = False
    has_atom = False  # beside its density, zero has a probability of its own
    may_lack_mass = False  # its tails may count mass beyond its support, which no draw must have
    periodic = False  # its density repeats after every turn
    pure = False  # its formulas capture nothing that could change between calls
    singular = False  # the likelihood is infinite somewhere, so the best regular maximum is the estimate
    least_squares: tuple[str, str] | None = None  # the mean and the deviation, if the law is the normal
    # Nodes and weights that give the exact mean of a product of three scores, if a few nodes can.
    gauss_rule: Callable[[Values], list[tuple[Value, Value]]] | None = None
    kinks: tuple[str, ...] = ()  # parameters in which the likelihood is not smooth at its maximum

    @abstractmethod
    def support(self, p: Values) -> tuple[Value, Value]:
        """The least and the greatest value."""

    @abstractmethod
    def logpdf_inside(self, y: Expr, p: Values) -> Value: ...

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        """Points to search from, out of summaries of the sample: several if there may be several maxima."""
        return []

    def closed_form(self, y: Expr, fixed: Values) -> Values | None:
        """The maximum for exactly observed data, if a formula gives it."""
        return None

    def degenerate(self, y: Expr, p: Values) -> Value:
        """Whether a search has entered a region with a singularity and no regular maximum."""
        return False

    def degenerate_within(self, y: Expr, p: Values, window: Window) -> Value:
        """The same for rows that were seen only in a window."""
        return self.degenerate(y, p)

    def limits(self) -> list[Limit]:
        return []

    def advice(self, status: str, stopped: Values) -> str | None:
        """Why a search ended so, with the free parameters at these values, if the law knows."""
        return None

    def report(self, p: Values, free: list[str]) -> Values:
        """The estimates that users see, by name. They differ from the free parameters in a mixture."""
        return {name: p[name] for name in free}

    def unreport(self, start: Values) -> Values:
        """A user's starting values, given for some of those estimates, as values of parameters."""
        return start

    def variate(self, rng: Variates, p: Values) -> Value:
        """A random value."""
        return self.quantile_inside(rng.uniform(), p, upper=False)

    def underlying(self, p: Values, window: Window) -> tuple[Law, Values, Window, Callable[[Value], Value]]:
        """A law and a window to draw from instead, with the way back from such a value."""
        return self, p, window, lambda y: y

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], p: Values) -> Array | None:
        """Random values from a user's own function, which is not traced."""
        return None

    def sketch(self, trace: Trace) -> list[Value]:
        """Each formula of a user's, traced once: while these stay the same, so does all that follows."""
        if self.pure:
            return []
        raise NotImplementedError

    def to_scipy(self, p: Values) -> Any:
        raise NotImplementedError(f"{self.name} has no counterpart in scipy.stats")

    @cached_property
    def closed_ends(self) -> tuple[bool, bool]:
        """Whether the density is finite and positive at each end of the support, whatever the parameters."""
        if self.discrete:
            return True, True
        probes = probes_of(self)
        lower, upper = (evaluate(_logpdf_at_end, (self, end), *probes, pure=False) for end in (0, 1))
        return bool(np.isfinite(lower).all()), bool(np.isfinite(upper).all())

    def outside(self, y: Value, p: Values) -> tuple[Value, Value]:
        """Whether `y` is below the support, and whether it is above."""
        lower, upper = self.support(p)
        has_lower, has_upper = self.closed_ends
        return (y < lower if has_lower else y <= lower), (y > upper if has_upper else y >= upper)

    def touching(self, y: Expr, p: Values, side: int) -> dict[str, Value]:
        """For each parameter that alone moves this end of the support, the value that puts it at `y`."""
        end = y.trace.id(self.support(p)[side])
        return {name: y for name, value in p.items() if value.on_parameters and value.id == end}

    @cached_property
    def has_moving_end(self) -> bool:
        """Whether the support depends on a parameter that can be estimated."""
        trace = Trace()
        p = {
            name: trace.apply("setting" if domain.known else "parameter", index=k)
            for k, (name, domain) in enumerate(self.domains.items())
        }
        return any(trace.lift(end).on_parameters for end in self.support(p))

    def logpdf(self, y: Expr, p: Values) -> Value:
        below, above = self.outside(y, p)
        impossible = below | above | np.isinf(y)
        if self.discrete and not y.trace.is_between_integers:
            impossible = impossible | (np.floor(y) < y)
        return np.where(impossible, -inf, self.logpdf_inside(y, p))

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        """log P(Y > y) or log P(Y <= y). By default it integrates the smaller tail."""
        first, last = self._range(p)

        def mass(at: Expr, of_upper: bool) -> Expr:
            low, high = (at, last) if of_upper else (first, at)
            return y.trace.integral(low, high, self.discrete, lambda t: self.logpdf_inside(t, p))

        return from_smaller_tail(mass, y, upper)

    def log_tail(self, y: Expr, p: Values, upper: bool) -> Value:
        first, last = self.support(p)
        below, above = (y < first if self.discrete else y <= first), y >= last
        inside = self.log_tail_inside(
            only_where(~(below | above), np.floor(y) if self.discrete else y), p, upper
        )
        return np.where(below, 0 if upper else -inf, np.where(above, -inf if upper else 0, inside))

    def log_between(self, lower: Expr, upper: Expr, p: Values) -> Value:
        """log P(lower < Y <= upper): from the smaller tails, or by integration where even those cancel."""
        below = self.log_tail(lower, p, upper=False)
        is_high = below > log(0.5)
        beyond_lower, beyond_upper = (
            self.log_tail(only_where(is_high, end), p, True) for end in (lower, upper)
        )
        whole = np.where(is_high, beyond_lower, self.log_tail(only_where(~is_high, upper), p, upper=False))
        gap = np.where(is_high, beyond_upper, below) - whole
        is_narrow = gap > 1e-5 * np.minimum(whole, -1)
        wide = np.where(gap > -700, whole + log1mexp(gap), whole)
        return np.where(is_narrow, self.log_mass(only_where(is_narrow, lower), upper, p), wide)

    def log_within(self, window: Window, p: Values) -> Value:
        """The log-probability of a window."""
        lower, upper = window
        if lower is not None and upper is not None:
            return self.log_between(lower, upper, p)
        if lower is not None:
            return self.log_tail(lower, p, upper=True)
        return 0 if upper is None else self.log_tail(upper, p, upper=False)

    def log_mass(self, lower: Expr, upper: Expr, p: Values) -> Value:
        """log P(lower < Y <= upper) by integration alone."""
        first, last = self.range_within(lower, upper, p)
        return lower.trace.integral(first, last, self.discrete, lambda t: self.logpdf_inside(t, p))

    def range_within(self, lower: Expr | None, upper: Expr | None, p: Values) -> tuple[Value, Value]:
        """The part of the support in (lower, upper], as (first, last]."""
        first, last = self._range(p)
        return first if lower is None else np.maximum(lower, first), last if upper is None else np.minimum(
            upper, last
        )

    def quantile_inside(self, share: Expr, p: Values, upper: bool) -> Value:
        """The value with this share of the mass above it, or else up to it."""
        return self.invert_tail(share, p, upper, nan)

    def invert_tail(self, share: Expr, p: Values, upper: bool, guess: Value) -> Expr:
        # A step must count as reached when only rounding falls short of it.
        slack = 4e-15 if self.discrete else 0
        rest = 1 - share
        below, above = (rest * (1 - slack) - slack / 16, share) if upper else (share, rest + slack / 16)
        from_below = below < 0.5

        def excess(t: Expr) -> Value:
            lower_tail = self.log_tail(only_where(from_below, t), p, upper=False)
            upper_tail = self.log_tail(only_where(~from_below, t), p, upper=True)
            return np.where(
                from_below, lower_tail * (1 - slack) - np.log(below), np.log(above) - upper_tail * (1 + slack)
            )

        return share.trace.root(excess, *self.support(p), guess, self.discrete)

    def quantile(self, share: Expr, p: Values, upper: bool) -> Value:
        at_zero, at_one = reversed(self._range(p)) if upper else self._range(p)
        inside = self.quantile_inside(only_where((share > 0) & (share < 1), share), p, upper)
        return np.where(share == 0, at_zero, np.where(share == 1, at_one, inside))

    def expect(self, function: Callable[[Expr], Value], p: Values, window: Window = OPEN) -> Value:
        """The mean of a function, given that the value lies in the window."""
        trace = next(iter(p.values())).trace
        ends = self._range(p) if window is OPEN else self.range_within(*window, p)
        return trace.integral(*ends, self.discrete, lambda t: self.logpdf_inside(t, p), function)

    def mean(self, p: Values) -> Value:
        return self.expect(lambda t: t, p)

    def std(self, p: Values) -> Value:
        # In units of the mean deviation, whose square cannot overflow. Rounded, it has no derivative.
        mean = self.mean(p)
        unit = np.exp(np.floor(np.log(self.expect(lambda t: abs(t - mean), p))))
        return np.where(
            np.isinf(mean), inf, unit * np.sqrt(self.expect(lambda t: ((t - mean) / unit) ** 2, p))
        )

    def _range(self, p: Values) -> tuple[Value, Value]:
        """The support as (first, last]."""
        first, last = self.support(p)
        return (first - 1 if self.discrete else first), last


def has_run_away(log_window: Expr, p: Values) -> Value:
    """Whether parameters have followed a ridge so far from a window that only rounding could stop them."""
    return sum(value.on_parameters for value in p.values()) > 1 and log_window.max() < -1e4


def from_smaller_tail(tail: Callable[[Expr, bool], Value], y: Expr, upper: bool) -> Value:
    """The log of a tail, accurate also near 0, from a formula that is so only for small tails."""
    direct = tail(y, upper)
    is_large = direct > log(0.9)
    return np.where(is_large, log1mexp(tail(only_where(is_large, y), not upper)), direct)


def only_where(needed: Value, value: Value) -> Value:
    """NaN for the rows whose result will be discarded, which dear functions skip."""
    return np.where(needed, value, nan)


def _logpdf_at_end(law: Law, end: int, *values: Expr) -> Value:
    p = dict(zip(law.domains, values, strict=True))
    return law.logpdf_inside(values[0].trace.lift(law.support(p)[end]), p)


def probes_of(law: Law) -> list[Value]:
    return [probes_in(domain, k) for k, domain in enumerate(law.domains.values())]


def probes_in(domain: Domain, position: int) -> Value:
    """Unremarkable values, below and above 1, that grow with the position so that low < high."""
    steps = np.array([0.37, 2.61]) * (1 + position / 7)
    if domain.whole:
        return np.ceil(steps) + max(domain.lower, 0)
    if domain.upper == inf:
        return steps + max(domain.lower, 0)
    if domain.lower == -inf:
        return domain.upper - steps
    return domain.lower + (domain.upper - domain.lower) * steps / (1 + steps)


def stand_ins(trace: Trace, count: int) -> list[Expr]:
    """Distinct arguments of which nothing is known."""
    return [trace.apply("column", index=k) for k in range(count)]
