"""How the slots of a model are filled, once its data have become columns and settings."""

from __future__ import annotations

from collections.abc import Hashable
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np

from ._curves import Curve
from ._domains import Domain, real
from ._expr import Trace, Value
from ._law import Law, stand_ins
from ._model import Model
from ._schemes import Known, Rule, Scheme, finite_rules, missing_rule
from ._slots import FREE, Param
from .regression._links import Link


class Predicted(NamedTuple):
    """A slot that a curve fills."""

    curve: Curve
    columns: tuple[Known, ...]


class Regressed(NamedTuple):
    """A slot that a linear predictor fills."""

    design: int
    link: Link
    offset: Known | None
    exposure: Known | None
    prior: Model | None
    marks: tuple[Known, ...]  # columns that are NaN where the design lacks a value

    def shift(self, trace: Trace) -> Value:
        """What is added to the design's part of the predictor."""
        offset = trace.lift(0) if self.offset is None else self.offset.leaf(trace)
        return offset if self.exposure is None else offset + np.log(self.exposure.leaf(trace))

    def level(self, trace: Trace, value: Value) -> Value:
        """The design's part that gives the slot about this value in every row."""
        return self.link.predictor(trace.lift(value)) - self.shift(trace).mean()


Filling: TypeAlias = Param | Known | Predicted | Regressed


class Structure(NamedTuple):
    """All of a fit that is not numbers. Fits of one structure share their compiled model."""

    law: Law
    fillings: tuple[Filling, ...]
    scheme: Scheme
    columns: int
    weights: int  # their column, or -1
    pinned: tuple[tuple[str, Known], ...] = ()  # the parameters of curves that a null has fixed

    @property
    def is_pure(self) -> bool:
        """It holds no function of a user's, which may have captured a value that has changed."""
        for filling in self.fillings:
            if filling is FREE or type(filling) is Known:
                continue
            if isinstance(filling, Predicted) or (
                (prior := getattr(filling, "prior", None)) and not prior.law.pure
            ):
                return False
        return self.law.pure

    def sketch(self) -> Hashable:
        """What the users' functions in it compute now. It costs a tenth of tracing the whole model."""
        trace = Trace()
        with trace.summaries():
            values = self.law.sketch(trace)
            for filling in self.fillings:
                if isinstance(filling, Predicted):
                    names, count = filling.curve.defaults, len(filling.columns)
                    args = stand_ins(trace, count + len(names))
                    values.append(filling.curve(args[:count], dict(zip(names, args[count:], strict=True))))
                own = filling.curve.defaults.values() if isinstance(filling, Predicted) else [filling]
                for prior in filter(None, (getattr(one, "prior", None) for one in own)):
                    values += prior.law.sketch(trace)
        return *map(trace.id, values), trace.graph.fingerprint()


def weight_rules(trace: Trace, column: int) -> list[Rule]:
    if column < 0:
        return []
    weight = trace.apply("column", index=column)
    broken = (Rule(bad, column, "a weight must be finite and >= 0") for bad in (weight < 0, weight >= inf))
    return [missing_rule(weight, column), *broken]


def filling_rules(trace: Trace, name: str, domain: Domain, filling: Filling) -> list[Rule]:
    """What the columns behind a slot must satisfy."""
    rules = []
    finite: tuple[Known | None, ...] = ()
    if isinstance(filling, Known) and filling.op == "column":
        value = filling.leaf(trace, domain.is_positive)
        rules.append(missing_rule(value, filling.position))
        rules += [Rule(bad, filling.position, f"{name} must be {domain}") for bad in domain.excludes(value)]
    elif isinstance(filling, Predicted):
        finite = filling.columns
    elif isinstance(filling, Regressed):
        finite = (*filling.marks, filling.offset, filling.exposure)
        if (known := filling.exposure) and known.op == "column":
            rules.append(Rule(known.leaf(trace) <= 0, known.position, "an exposure must be > 0"))
    for known in finite:
        if known and known.op == "column":
            value = known.leaf(trace)
            rules += [missing_rule(value, known.position), *finite_rules(value, known.position)]
    return rules


def can_leave(filling: Filling, domain: Domain) -> bool:
    """Whether a predictor may give a value outside the range of its slot."""
    if isinstance(filling, Regressed):
        return not filling.link.stays_in(domain)
    return isinstance(filling, Predicted) and domain != real
