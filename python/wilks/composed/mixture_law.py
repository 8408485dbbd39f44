"""The mathematics of a finite mixture."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from itertools import combinations
from math import inf, nan
from operator import and_
from typing import NamedTuple

import numpy as np

from .._core.service import nodes
from .._domains import Domain, unit
from .._expr import Expr, Value, Values
from .._law import OPEN, Law, Limit, Window, from_smaller_tail, probes_in
from .._model import show_slot
from .._renamed import Renamed
from .._slots import FREE
from .._variates import Variates
from .._wrapper import Composite
from .base import extreme, known_support, log_density, mean_of_parts, starts_of, trace_of, weighted
from .collapse import spikes
from .ordering import centre, permuted, ranks_of
from .partitions import Part, assignments

# Stands in for the log of zero, whose derivatives would be NaN. Those of a larger value do not overflow.
_NOTHING = -1e90
_POLYNOMIAL_OPS = ("add", "subtract", "multiply", "negative", "abs")


class Component(NamedTuple):
    name: str
    law: Renamed
    fraction: float | None  # if it is fixed
    stick: str | None  # the parameter for its share of what earlier free components leave; the last has none
    kind: str  # the same for components that can swap places
    estimated: tuple[str, ...]
    by_row: tuple[str, ...]


class MixtureLaw(Composite):
    def __init__(self, components: tuple[Component, ...], is_list: bool, stage: int = 0) -> None:
        """`stage` is how many of the ways to a limit, taken in their order, lie behind this law."""
        super().__init__([component.law for component in components], components, is_list, stage)
        self.components, self.is_list, self.stage = components, is_list, stage
        self.name = f"Mixture({', '.join(component.law.name for component in components)})"
        self.singular |= not self.discrete
        self.kinks = tuple(name for component in components for name in component.law.kinks)
        self.free = [component for component in components if component.fraction is None]
        kinds = dict.fromkeys(component.kind for component in components) if is_list else {}
        alike = ([component for component in components if component.kind == kind] for kind in kinds)
        self.groups = [group for group in alike if len(group) > 1]  # each is reported in order of its means
        self.remainder = 1 - sum(component.fraction or 0 for component in components)
        domains: dict[str, Domain] = {}
        for component in components:
            domains |= {**component.law.domains, **({component.stick: unit} if component.stick else {})}
        self.domains = domains

    def fractions(self, p: Values) -> list[Value]:
        fractions, left = [], self.remainder
        for component in self.components:
            share = p[component.stick] if component.stick else 1
            fractions.append(left * share if component.fraction is None else component.fraction)
            left = left * (1 - share) if component.stick else left
        return fractions

    def _sticks(self, weights: Mapping[str, Value]) -> dict[str, Value]:
        """From numbers in proportion to the free fractions, by component."""
        sticks, rest = {}, weights[self.free[-1].name] if self.free else 0
        for component in reversed(self.free[:-1]):
            rest = rest + weights[component.name]
            sticks[str(component.stick)] = weights[component.name] / (rest + (rest == 0))
        return sticks

    def support(self, p: Values) -> tuple[Value, Value]:
        lowers, uppers = zip(*(component.law.support(p) for component in self.components), strict=True)
        trace = trace_of(p)
        return extreme(np.minimum, lowers, trace), extreme(np.maximum, uppers, trace)

    def _log_average(self, logarithm: Callable[[Law], Value], p: Values, of_densities: bool = False) -> Value:
        trace, terms = trace_of(p), []
        for component, fraction in zip(self.components, self.fractions(p), strict=True):
            log_fraction, own = np.log(trace.lift(fraction)), logarithm(component.law)
            # A polynomial is nowhere the log of zero, and without a guard its factors move out of the sums.
            is_finite = of_densities and _is_polynomial(component.law, p)
            terms.append(_guarded(log_fraction) + own if is_finite else _guarded(log_fraction + own))
        peak = np.floor(reduce(np.maximum, terms, _NOTHING))  # any shift serves; this has no derivative
        return np.log(sum(np.exp(term - peak) for term in terms)) + np.where(peak > _NOTHING, peak, -inf)

    def _average(self, value: Callable[[Law], Value], p: Values) -> Value:
        pairs = zip(self.components, self.fractions(p), strict=True)
        trace = trace_of(p)
        return sum(weighted(trace.lift(fraction), value(component.law)) for component, fraction in pairs)

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        return self._log_average(lambda law: log_density(law, y, p), p, of_densities=True)

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        if self.periodic:  # each component would count from its own point of the circle
            raise TypeError(
                f"{self.name} is on a circle, where tails and quantiles need a place to start from; "
                "choose a turn, as in Truncated(model, -np.pi, np.pi)"
            )
        return from_smaller_tail(
            lambda at, side: self._log_average(lambda law: law.log_tail(at, p, side), p), y, upper
        )

    def log_between(self, lower: Expr, upper: Expr, p: Values) -> Value:
        return self._log_average(lambda law: law.log_between(lower, upper, p), p)

    def expect(self, function: Callable[[Expr], Value], p: Values, window: Window = OPEN) -> Value:
        if window is OPEN:
            return self._average(lambda law: law.expect(function, p), p)
        trace = trace_of(p)
        return mean_of_parts(
            [
                (trace.lift(fraction), part.law.log_within(window, p), part.law.expect(function, p, window))
                for part, fraction in zip(self.components, self.fractions(p), strict=True)
            ]
        )

    def mean(self, p: Values) -> Value:
        return self._average(lambda law: law.mean(p), p)

    def std(self, p: Values) -> Value:
        mean = self.mean(p)
        # In a unit whose square cannot overflow.
        unit = self._average(lambda law: law.std(p) + abs(law.mean(p) - mean), p)
        variance = self._average(lambda law: (law.std(p) / unit) ** 2 + ((law.mean(p) - mean) / unit) ** 2, p)
        return np.where(
            np.isinf(mean) | np.isinf(unit), inf, np.where(unit == 0, 0, unit * np.sqrt(variance))
        )

    def variate(self, rng: Variates, p: Values) -> Value:
        value: Value = 0
        left = rng.uniform()
        for component, fraction in zip(self.components, self.fractions(p), strict=True):
            is_reached = (left >= 0) & (fraction > 0)
            value, left = np.where(is_reached, component.law.variate(rng, p), value), left - fraction
        return value

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        starts = []
        for parts in assignments(y, [component.kind for component in self.components]):
            if (start := self._start(y, parts, fixed)) is None:
                return []
            starts.append(start)
        return starts

    def _start(self, y: Expr, parts: list[Part], fixed: Values) -> Values | None:
        """The core guesses what is left out. None if that would be everything."""
        pairs, is_complete = list(zip(self.components, parts, strict=True)), True
        values: dict[str, Value] = {}
        start = self._sticks({component.name: y.trace.lift(part.weight) for component, part in pairs})
        for component, part in pairs:
            known = _only(component.law, fixed)
            lower, upper = known_support(component.law, y, known)
            is_outside = (y < lower) | (y > upper) if self.discrete else (y <= lower) | (y >= upper)
            rows = part.rows & ~is_outside
            with y.trace.among(np.where(rows.max(), rows, ~is_outside)):
                own = starts_of(component.law, y, known)
            is_complete &= bool(own)
            values |= own[0] if own else {}
        return start | values if values or is_complete else None

    def degenerate(self, y: Expr, p: Values) -> Value:
        return self.degenerate_within(y, p, OPEN)

    def degenerate_within(self, y: Expr, p: Values, window: Window) -> Value:
        laws = [component.law for component in self.components]
        conditions = [law.degenerate(y, p) for law in laws]
        if not self.discrete:
            fractions = shares = [y.trace.lift(fraction) for fraction in self.fractions(p)]
            if any(end is not None for end in window):
                masses = (np.exp(law.log_within(window, p) - self.log_within(window, p)) for law in laws)
                shares = list(map(y.trace.lift, map(weighted, fractions, masses)))
            conditions += [*spikes(laws, fractions, shares, p), *self._lost_twins(fractions, p)]
        return reduce(np.maximum, conditions)

    def _lost_twins(self, fractions: list[Value], p: Values) -> Iterator[Value]:
        """Like components that start equal may stay so, until rounding slides one's fraction to zero.

        That is no maximum, since it could gain by collapsing.
        """
        for (a, share), (b, other) in combinations(zip(self.components, fractions, strict=True), 2):
            if a.kind == b.kind and len(a.estimated) > 1 and share.on_parameters:
                pairs = ((p[a.law.prefix + name], p[b.law.prefix + name]) for name in a.estimated)
                are_equal = (abs(one - two) <= 1e-13 * abs(one) for one, two in pairs)
                yield reduce(and_, are_equal, share * other == 0)

    def limits(self) -> list[Limit]:
        """Components vanish before others reach their limits, each from the last: no end is met twice."""
        count, limits = len(self.components), []
        last_of_kind = {component.kind: k for k, component in enumerate(self.components)}
        for k in last_of_kind.values():
            if (stage := count - k) >= self.stage and self._can_vanish(self.components[k]):
                limits.append(self._without(self.components[k], stage))
            if (stage := 2 * count - k) >= self.stage:
                own = self.components[k].law.limits()
                # An end that moves would make the likelihood jump at every observation.
                limits += [self._with_limit(k, limit, stage) for limit in own if not limit.law.has_moving_end]
        return limits

    def _can_vanish(self, component: Component) -> bool:
        """One that can collapse always has something to add, so that a mixture without it is no maximum."""
        can_collapse = not self.discrete and len(component.estimated) > 1
        return component.fraction is None and len(self.free) > 1 and not can_collapse

    def without(self, name: str) -> Limit:
        """The limit in which that component's fraction is zero."""
        return self._without(next(part for part in self.free if part.name == name), 0)

    def _without(self, gone: Component, stage: int) -> Limit:
        owner = gone if gone.stick else self.free[-2]
        rest = tuple(
            part._replace(stick=None) if part is owner else part
            for part in self.components
            if part is not gone
        )
        law = rest[0].law if len(rest) == 1 else MixtureLaw(rest, self.is_list, stage)
        twin = next((part.law for part in rest if part.kind == gone.kind), None)
        stick, edge = str(owner.stick), float(owner is not gone)

        def near(p: Values) -> Values:
            copied = gone.law.to_outer(twin.to_inner(p)) if twin else {}
            return {**dict.fromkeys(gone.law.domains, nan), **copied, stick: abs(edge - 0.05)}

        # A component without an estimate needs no limit, since a fraction of zero leaves nothing undefined.
        return Limit(
            law, {stick: edge, **dict.fromkeys(gone.law.domains if gone.estimated else (), nan)}, near
        )

    def _with_limit(self, k: int, limit: Limit, stage: int) -> Limit:
        assert isinstance(limit.law, Renamed)
        old = self.components[k]
        changed = old._replace(law=limit.law, kind=f"{old.name}.{stage}")
        components = (*self.components[:k], changed, *self.components[k + 1 :])
        return Limit(MixtureLaw(components, self.is_list, stage), limit.at, limit.near)

    def _ordered(self, p: Values) -> tuple[Values, dict[str, Value]]:
        """The parameters and the fractions, with like components sorted."""
        values = dict(p)
        fractions = dict(zip((part.name for part in self.components), self.fractions(p), strict=True))
        for part in self.components:
            values |= part.law.arrange(_only(part.law, p))
        for group in self.groups:
            ranks = ranks_of([_sort_keys(part, values) for part in group])
            for name in group[0].estimated:
                values |= permuted(values, [part.law.prefix + name for part in group], ranks)
            fractions |= permuted(fractions, [part.name for part in group], ranks)
        return values, fractions

    def report(self, p: Values, free: list[str]) -> Values:
        values, fractions = self._ordered(p)
        sticks = [part.stick for part in self.free[:-1]]
        are_estimated = bool(sticks) and all(stick in free for stick in sticks)
        reported: dict[str, Value] = {}
        for part in self.components:
            own = [name for name in free if name.startswith(part.law.prefix) and name != part.stick]
            reported |= part.law.report(values, own)
            if are_estimated and part.fraction is None:
                reported[f"{part.name}.fraction"] = fractions[part.name]
            elif part.stick in free:
                reported[part.stick] = p[part.stick]
        prefixes = tuple(part.law.prefix for part in self.components)
        return reported | {name: p[name] for name in free if not name.startswith(prefixes)}  # of predictors

    def unreport(self, start: Values) -> Values:
        given = {part.name: start[key] for part in self.free if (key := f"{part.name}.fraction") in start}
        rest = {key: value for key, value in start.items() if key.removesuffix(".fraction") not in given}
        values = {
            key: value
            for key, value in rest.items()
            if not any(key.startswith(part.law.prefix) for part in self.components)
        }
        for part in self.components:
            values |= part.law.unreport(rest)
        if not given:
            return values
        left, missing = self.remainder - sum(given.values()), len(self.free) - len(given)
        if not isinstance(left, Expr) and (
            not all(share > 0 for share in given.values()) or (left <= 0 if missing else abs(left) > 1e-3)
        ):
            raise ValueError(
                f"the starts of the fractions must be > 0, and all add up to 1, not {list(given.values())}"
            )
        return values | self._sticks(
            {part.name: given.get(part.name, left / max(missing, 1)) for part in self.free}
        )

    def arrange(self, p: Values) -> Values:
        values, fractions = self._ordered(p)
        return {**values, **(self._sticks(fractions) if self.groups else {})}

    def _known_fractions(self, slots: Values) -> list[Value]:
        """For each component its fraction, or else what fills that slot."""
        if all(isinstance(slots[str(part.stick)], float | np.ndarray | Expr) for part in self.free[:-1]):
            return self.fractions(slots)
        return [
            slots.get(f"{part.name}.fraction", FREE) if part.fraction is None else part.fraction
            for part in self.components
        ]

    def present(self, slots: Values) -> Values:
        shown: dict[str, Value] = {}
        for part, fraction in zip(self.components, self._known_fractions(slots), strict=True):
            shown |= {**part.law.present(_only(part.law, slots)), f"{part.name}.fraction": fraction}
        return shown

    def describe(self, slots: Values) -> str:
        def collection(texts: Iterable[str]) -> str:
            if self.is_list:
                return f"[{', '.join(texts)}]"
            pairs = (f"{part.name!r}: {text}" for part, text in zip(self.components, texts, strict=True))
            return "{" + ", ".join(pairs) + "}"

        models = collection(part.law.describe(_only(part.law, slots)) for part in self.components)
        fractions = [show_slot(fraction) for fraction in self._known_fractions(slots)]
        shown = f", fractions={collection(text or 'None' for text in fractions)}" if any(fractions) else ""
        return f"Mixture({models}{shown})"


def _guarded(term: Value) -> Value:
    return np.where(term < _NOTHING, _NOTHING, term)


def _is_polynomial(law: Law, p: Values) -> bool:
    """Whether its log-density is one on the whole line, at least piece by piece."""
    with trace_of(p).variable() as y:
        density = y.trace.id(log_density(law, y, p))
    varying = {y.id}
    for node, op, args, *_ in nodes(y.trace.graph, [density]):
        if varying.intersection(args):
            if op not in _POLYNOMIAL_OPS and not (op == "divide" and args[1] not in varying):
                return False
            varying.add(node)
    return True


def _only(law: Law, p: Values) -> Values:
    return {name: p[name] for name in law.domains if name in p}


def _sort_keys(component: Component, p: Values) -> list[Value]:
    law, own = component.law.inner, dict(component.law.to_inner(p))
    # The same for each of a kind.
    own |= {name: probes_in(law.domains[name], 0)[0] for name in component.by_row}
    return [centre(law, own), *(own[name] for name in component.estimated)]
