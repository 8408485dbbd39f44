"""How the responses were observed, and what a row then adds to the log-likelihood."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from ._expr import Expr, Trace, Value, Values
from ._law import Law


class Rule(NamedTuple):
    """What makes a row invalid, whatever the parameters."""

    broken: Value
    column: int
    text: str


class Observation(NamedTuple):
    """A scheme, traced for a law."""

    log_density: Value  # of one row
    rules: list[Rule]
    outside: list[Value]  # conditions under which a row is beyond a support that moves
    typical: Expr  # a finite value for each row, for starting rules
    least: Value  # the support must begin at or below this
    greatest: Value  # and end at or above this
    is_constant: Value  # a density could collapse onto the responses
    outcome: tuple[int, int, int, bool] | None  # see _core.Outcome; None if the scheme leaves it unknown


def missing_rule(value: Expr, column: int) -> Rule:
    return Rule(np.isnan(value), column, "it is missing; nan_policy='omit' leaves such rows out")


@dataclass(frozen=True)
class Exact:
    """Each response is known exactly, in column 0."""

    columns = 1
    has_closed_forms = True

    def observe(self, trace: Trace, law: Law, p: Values) -> Observation:
        lower, upper = map(trace.lift, law.support(p))
        least = trace.number(lower)
        is_positive = least is not None and (least > 0 or (least == 0 and not law.closed_ends[0]))
        y = trace.apply("column", index=0, flag=is_positive)

        rules = [
            missing_rule(y, 0),
            *(Rule(beyond, 0, "it must be finite") for beyond in (y <= -inf, y >= inf)),
        ]
        outside = []
        for side, (end, beyond) in enumerate(zip((lower, upper), law.outside(y, p), strict=True)):
            if end.on_parameters:
                outside.append(beyond)
            else:
                rules.append(Rule(beyond, 0, support_text(law, side, trace.number(end))))
        if law.discrete:
            rules.append(Rule(np.floor(y) != y, 0, f"{law.name} needs whole numbers"))

        with trace.variable() as t:
            first = lower - 1 if law.discrete else lower
            outcome = (trace.id(law.logpdf_inside(t, p)), first.id, upper.id, law.discrete)
        log_density = law.logpdf_inside(y, p)
        with trace.summaries():
            is_constant = False if law.discrete else y.min() == y.max()
            return Observation(log_density, rules, outside, y, y.min(), y.max(), is_constant, outcome)


def support_text(law: Law, side: int, end: float | None) -> str:
    if end is None:
        return f"it is {('below', 'above')[side]} the support of {law.name} with these fixed parameters"
    return f"{law.name} needs values {'><'[side]}{'=' * law.closed_ends[side]} {end:g}"
