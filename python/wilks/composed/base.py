"""What the composed models share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce
from math import inf, nan
from typing import Any

import numpy as np

from .._domains import Domain
from .._evaluate import evaluate
from .._expr import Expr, Trace, Value, Values
from .._law import Law
from .._model import Model, apply_formula
from .._renamed import Renamed
from .._slots import Param
from .._wrapper import Wrapper, arrange, describe, keywords, present
from .roles import guessed_starts


class Composed(Model):
    """A model whose law is made of other laws."""

    def __repr__(self) -> str:
        return describe(self.law, self.slots)

    def at(self, law: Law, estimates: Values) -> Model:
        slots = arrange(law, super().at(law, estimates).slots)
        if isinstance(law, Renamed):
            return Composed._unchecked(law.inner, law.to_inner(slots))
        return (type(self) if type(law) is type(self.law) else Composed)._unchecked(law, slots)

    @property
    def params(self) -> dict[str, Any]:
        """The values of the fixed slots."""
        slots = present(self.law, self.slots)
        return {name: slot for name, slot in slots.items() if not isinstance(slot, Param)}


class Modifier(Wrapper):
    """A wrapper that users call by name, and that adds slots to the inner ones."""

    title: str

    def __init__(self, inner: Law, own: Mapping[str, Domain], *options: Hashable) -> None:
        refuse_atom(self.title, inner)
        if clash := own.keys() & inner.domains.keys():
            raise TypeError(f"{self.title} adds the slot {clash.pop()!r}, which {inner.name} has already")
        super().__init__(inner, own, *options)
        self.name = f"{self.title}({inner.name})"

    def arguments(self, slots: Values) -> list[str]:
        """Those of the call, after the model."""
        return keywords(self.own_of(slots))

    def describe(self, slots: Values) -> str:
        inner = describe(self.inner, self.to_inner(slots))
        return f"{self.title}({', '.join([inner, *self.arguments(slots)])})"


def trace_of(p: Values) -> Trace:
    value: Expr = next(iter(p.values()))
    return value.trace


def known_support(law: Law, y: Expr, fixed: Values) -> tuple[Expr, Expr]:
    """The ends of the support, with NaN for one that free parameters set."""
    lower, upper = law.support({name: y.trace.lift(fixed.get(name, nan)) for name in law.domains})
    return y.trace.lift(lower), y.trace.lift(upper)


def log_density(law: Law, y: Expr, p: Values) -> Value:
    """At any finite `y`. On the whole line that needs no test of the support."""
    is_everywhere = [y.trace.number(end) for end in law.support(p)] == [-inf, inf]
    return law.logpdf_inside(y, p) if is_everywhere else law.logpdf(y, p)


def starts_of(law: Law, y: Expr, fixed: Values) -> list[Values]:
    """The law's starts; none if it has free parameters and no starting rule."""
    if fixed.keys() >= law.domains.keys():
        return [{}]
    # The core's own guesses see the whole sample, and so cannot put a component on a part of it.
    return law.starts(y, fixed) or ([] if y.trace.subset is None else guessed_starts(law, y))


def extreme(pick: Callable[[Value, Value], Value], ends: Sequence[Value], trace: Trace) -> Value:
    """``np.minimum`` or ``np.maximum`` of supports' ends. A number or a lone parameter stays as it is."""
    moving = {trace.id(end): end for end in ends if trace.number(end) is None}
    neutral = -pick(-inf, inf)
    number = float(reduce(pick, [trace.number(end) for end in ends if trace.id(end) not in moving], neutral))
    if number == -neutral or not moving:
        return number
    return reduce(pick, moving.values()) if number == neutral else reduce(pick, moving.values(), number)


def weighted(share: Value, value: Value) -> Value:
    """A part without a share adds nothing, even if its own value is infinite or undefined."""
    return np.where(share == 0, 0, share * value)


def mean_of_parts(parts: Sequence[tuple[Value, Value, Value]]) -> Value:
    """The mean in a window, from each part's fraction, log-probability of the window, and mean there."""
    logs = [np.log(fraction) + log_mass for fraction, log_mass, _ in parts]
    peak = reduce(np.maximum, logs)
    shares = [np.exp(one - peak) for one in logs]
    return sum(weighted(share, part[2]) for share, part in zip(shares, parts, strict=True)) / sum(shares)


def compute(formula: Callable[..., Value], law: Law, p: Values, *args: Value) -> Value:
    """``formula(law, p, *args)`` for numbers or traced values."""
    return evaluate(apply_formula, (formula, law), *(p[name] for name in law.domains), *args, pure=law.pure)


def refuse_atom(title: str, law: Law) -> None:
    if law.has_atom:
        raise TypeError(
            f"{title} cannot take {law.name}, which has a point mass beside its density; "
            "apply ZeroInflated last, around the rest of the model"
        )
