"""How the responses were observed, and what a row then adds to the log-likelihood."""

from __future__ import annotations

from math import inf
from typing import Any, Literal, NamedTuple

import numpy as np

from ._censored import Form
from ._expr import Expr, Trace, Value, Values
from ._law import Law, has_run_away, only_where


class Known(NamedTuple):
    """A value that is given: one number, or one for each row."""

    op: Literal["setting", "column"]
    position: int

    def leaf(self, trace: Trace, positive: bool = False) -> Expr:
        return trace.apply(self.op, index=self.position, flag=positive)


class Scheme(NamedTuple):
    """Column 0 is the response, or the first part of a `Censored`."""

    form: Form = "exact"
    second: Known | None = None  # its other part
    kinds: frozenset[str] = frozenset({"exact"})  # which occur, of exact, left, right and interval
    window: tuple[Known | None, Known | None] = (None, None)  # of truncation


EXACT = Scheme()


class Rule(NamedTuple):
    """What makes a row invalid, whatever the parameters."""

    broken: Value
    column: int
    text: str


def missing_rule(value: Expr, column: int, none: str = "") -> Rule:
    hint = f"write {none} where there is no limit, or else " if none else ""
    return Rule(np.isnan(value), column, f"it is missing; {hint}nan_policy='omit' leaves such rows out")


def finite_rules(value: Expr, column: int) -> list[Rule]:
    return [Rule(beyond, column, "it must be finite") for beyond in (value <= -inf, value >= inf)]


class Observation:
    """A scheme, traced for a law."""

    log_density: Value  # of one row
    interval: tuple[Value, Value]  # a row lies in (lower, upper], or is exact if they are equal
    typical: Expr  # a finite value for each row, for starting rules
    least: Value  # the support must begin at or below this
    greatest: Value  # and end at or above this
    is_constant: Value  # one value suits every row, so that a density can collapse onto it
    _inmost: tuple[Expr, Expr]  # `least` and `greatest` for one row
    outcome: tuple[Any, ...] | None = None  # the fields of a _core.Outcome; censoring may hide it

    def __init__(self, scheme: Scheme, trace: Trace, law: Law, p: Values) -> None:
        self._scheme, self._trace, self._law, self._p = scheme, trace, law, p
        self.rules: list[Rule] = []
        self.outside: list[Value] = []  # conditions under which a row is beyond a support that moves
        self._support = [trace.lift(end) for end in law.support(p)]
        first = trace.number(self._support[0])
        is_positive = first is not None and (first > 0 or (first == 0 and not law.closed_ends[0]))
        self._exact = trace.apply("column", index=0, flag=is_positive)
        ends = zip(scheme.window, ("-inf", "inf"), strict=True)
        lower, upper = (None if end is None else self._read(end, none) for end, none in ends)
        self.window = lower, upper

        if scheme.form == "exact":
            self._observe_exactly()
        else:
            self._observe_intervals()
        self.log_density = self.log_density - self._log_probability(*self.window)
        self._check_reach()
        with trace.summaries():
            self.least, self.greatest = self._inmost[0].min(), self._inmost[1].max()
        self.is_constant = False if law.discrete else self.greatest <= self.least

    def reach(self, leaf: Expr, side: int) -> Value | None:
        """How far a parameter that is this end of the support can go before it shuts out a row."""
        with self._trace.summaries():
            for name, value in self._law.touching(self._inmost[side], self._p, side).items():
                if self._p[name].id == leaf.id:
                    return value.max() if side else value.min()
        return None

    def has_run_away(self) -> Value:
        """Whether the law has left every row's window of truncation."""
        after, through = self.window
        with self._trace.summaries():
            widest = None if after is None else after.min(), None if through is None else through.max()
            return has_run_away(self._trace.lift(self._log_probability(*widest)), self._p)

    def _read(self, known: Known, none: str = "") -> Expr:
        """`none` is what stands for no limit, if it is one: tables often leave such cells empty."""
        value = known.leaf(self._trace)
        if known.op == "column":
            self.rules.append(missing_rule(value, known.position, none))
        return value

    def _log_probability(self, lower: Expr | None, upper: Expr | None) -> Value:
        return self._law.log_within((lower, upper), self._p)

    def _check_exact(self, y: Expr, is_exact: Value) -> None:
        law, (after, through) = self._law, self.window
        rules = [(rule.broken, rule.text) for rule in finite_rules(y, 0)]
        for side, beyond in enumerate(law.outside(y, self._p)):
            if self._support[side].on_parameters:
                self.outside.append(beyond & is_exact)
            else:
                rules.append((beyond, self._support_text(side)))
        if law.discrete:
            rules.append((np.floor(y) != y, f"{law.name} needs whole numbers"))
        if after is not None:
            rules.append((y <= after, "with truncation, a row is seen only above the lower end"))
        if through is not None:
            rules.append((y > through, "with truncation, a row is seen only up to the upper end"))
        self.rules += [Rule(broken & is_exact, 0, text) for broken, text in rules]

    def _check_reach(self) -> None:
        """An end of the support that is a parameter cannot leave that parameter's range."""
        law = self._law
        for side, y in enumerate(self._inmost):
            for name, value in law.touching(y, self._p, side).items():
                domain = law.domains[name]
                if (domain.lower, domain.upper)[side] not in (-inf, inf):
                    text = f"{law.name} cannot reach it, since {name}, an end of its support, is {domain}"
                    self.rules.append(Rule(domain.excludes(value)[side], 0, text))

    def _support_text(self, side: int) -> str:
        law, end = self._law, self._trace.number(self._support[side])
        if end is None:
            return f"it is {('below', 'above')[side]} the support of {law.name} with these fixed parameters"
        return f"{law.name} needs values {'><'[side]}{'=' * law.closed_ends[side]} {end:g}"

    def _observe_exactly(self) -> None:
        law, p, trace, y = self._law, self._p, self._trace, self._exact
        self.rules.append(missing_rule(y, 0))
        self._check_exact(y, True)
        self.interval = y, y
        self.log_density = law.logpdf_inside(y, p)
        self.typical, self._inmost = y, (y, y)
        after, through = self.window
        at_zero = None
        if law.has_atom:
            is_seen = (after is None or after < 0) & (through is None or through >= 0)
            at_zero = np.where(trace.lift(is_seen), law.logpdf_inside(trace.lift(0), p), -inf)
        self._describe_outcome(after, through, at_zero)

    def _describe_outcome(self, after: Expr | None, through: Expr | None, log_mass: Value | None) -> None:
        """A value in (after, through] is seen as it is, and one further outcome may have this mass."""
        law, trace, seen = self._law, self._trace, self._log_probability(*self.window)
        first, last = law.range_within(after, through, self._p)
        apart = -1 if log_mass is None else trace.id(log_mass - seen)
        with trace.variable() as t:
            beside_atom = trace.lift(np.where(t == 0, np.finfo(float).tiny, t)) if law.has_atom else t
            density = trace.id(law.logpdf_inside(beside_atom, self._p) - seen)
        is_whole = after is None and through is None
        rule = law.gauss_rule(self._p) if law.gauss_rule and is_whole else []
        pairs = tuple((trace.id(node), trace.id(weight)) for node, weight in rule)
        self.outcome = density, trace.id(first), trace.id(last), law.discrete, apart, pairs

    def _describe_limited_outcome(self, limit: Expr) -> None:
        """A limit is known for every row, censored or not, and with it the chance of being censored."""
        after, through = self.window
        if self._scheme.form == "above" and self._law.discrete:
            limit = self._trace.lift(np.ceil(limit) - 1)
        for end, tighter in ((after, np.maximum), (through, np.minimum)):
            limit = limit if end is None else self._trace.lift(tighter(limit, end))
        if self._scheme.form == "above":
            self._describe_outcome(after, limit, self._log_probability(limit, through))
        else:
            self._describe_outcome(limit, through, self._log_probability(after, limit))

    def _intervals(self) -> tuple[Value, Value, Value]:
        """Whether a row is exact, and the ends of its interval."""
        scheme = self._scheme
        assert scheme.second is not None
        y = self._read(Known("column", 0))
        second = self._read(scheme.second, {"below": "-inf", "above": "inf"}.get(scheme.form, ""))
        if scheme.form == "interval":
            self.rules.append(Rule(y > second, 0, "the lower end is above the upper"))
            return y == second, y, second
        if scheme.form == "right":
            text = "observed must be true or 1 for an event, and false or 0 for a censored time"
            self.rules.append(Rule((second != 0) & (second != 1), scheme.second.position, text))
            return second == 1, y, np.where(second == 1, y, inf)
        if scheme.form == "below":
            return y > second, np.where(y > second, y, -inf), np.maximum(y, second)
        outlived = np.ceil(second) - 1 if self._law.discrete else second  # the limit itself is included
        return y < second, np.where(y < second, y, outlived), np.where(y < second, y, inf)

    def _observe_intervals(self) -> None:
        law, (after, through), kinds = self._law, self.window, set(self._scheme.kinds)
        is_exact, lower, upper = self._intervals()
        self._check_exact(self._exact, is_exact)
        # A censored row that was seen lies in the window too.
        if after is not None:
            lower = np.maximum(lower, after)
            kinds |= {"interval", "right"} if "left" in kinds else set()
        if through is not None:
            upper = np.minimum(upper, through)
            kinds |= {"interval", "left"} if "right" in kinds else set()
        self._check_intervals(~is_exact, lower, upper)
        self.interval = lower, upper

        is_right = ~is_exact & (upper == inf)
        is_left = ~is_exact & (lower == -inf) & (upper < inf)
        is_interval = ~(is_exact | is_right | is_left)
        total = law.logpdf_inside(self._exact, self._p) if "exact" in kinds else 0
        for kind, rows, ends in (
            ("right", is_right, (lower, None)),
            ("left", is_left, (None, upper)),
            ("interval", is_interval, (lower, upper)),
        ):
            if kind in kinds:
                low, high = (None if end is None else only_where(rows, end) for end in ends)
                total = np.where(rows, self._log_probability(low, high), total)
        self.log_density = total
        if self._scheme.form in ("below", "above") and self._scheme.second and not law.has_atom:
            self._describe_limited_outcome(self._scheme.second.leaf(self._trace))

        with self._trace.summaries():
            self.typical = self._typical(lower, upper)
        self._inmost = upper, np.where(~is_exact & law.discrete, np.floor(lower) + 1, lower)

    def _check_intervals(self, is_censored: Value, lower: Value, upper: Value) -> None:
        law, (first, last) = self._law, self._support
        is_empty = np.floor(upper) <= lower if law.discrete else upper <= lower
        what = "no whole number" if law.discrete else "nothing"
        where = " inside the window of truncation" if any(end is not None for end in self.window) else ""
        self.rules.append(Rule(is_censored & is_empty, 0, f"its interval (lower, upper] holds {what}{where}"))
        is_before = upper < first if law.discrete else upper <= first
        for end, beyond in ((first, is_before & ~self._is_atom(upper)), (last, lower >= last)):
            if not end.on_parameters:
                self.rules.append(
                    Rule(is_censored & beyond, 0, f"its interval is outside the support of {law.name}")
                )

    def _is_atom(self, y: Value) -> Value:
        return (y == 0) & self._law.has_atom

    def _typical(self, lower: Value, upper: Value) -> Expr:
        """The middle of an interval or its finite end; where that is impossible, the mean of the rest."""
        first, last = (
            end if not end.on_parameters else far for end, far in zip(self._support, (-inf, inf), strict=True)
        )
        # Half-way to an end of the support would be an outlier, unless there is no finite end to stand on.
        is_open = (lower == -inf) != (upper == inf)
        lower = np.where(is_open & (upper < last), lower, np.maximum(lower, first))
        upper = np.where(is_open & (lower > first), upper, np.minimum(upper, last))
        point = np.where(upper == inf, lower, np.where(lower == -inf, upper, lower + (upper - lower) / 2))
        usable = np.isfinite(point) if self._law.discrete else (point > first) & (point < last)
        usable = usable | self._is_atom(point)
        return self._trace.lift(np.where(usable, point, np.where(usable, point, 0).sum() / usable.sum()))
