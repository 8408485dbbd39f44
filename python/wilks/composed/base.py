"""What the composed models share."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from math import nan
from typing import Any

from .._domains import Domain
from .._expr import Expr, Values
from .._law import Law
from .._model import Model
from .._renamed import Renamed
from .._slots import Param
from .._wrapper import Wrapper, arrange, describe, keywords, present


class Composed(Model):
    """A model whose law is made of other laws."""

    def __repr__(self) -> str:
        return describe(self.law, self.slots)

    def at(self, law: Law, estimates: Values) -> Model:
        model = object.__new__(type(self) if type(law) is type(self.law) else Composed)
        model.law, model.slots = law, dict(arrange(law, super().at(law, estimates).slots))
        if isinstance(law, Renamed):
            model.law, model.slots = law.inner, dict(law.to_inner(model.slots))
        return model

    @property
    def params(self) -> dict[str, Any]:
        """The values of the fixed slots."""
        slots = present(self.law, self.slots)
        return {name: slot for name, slot in slots.items() if not isinstance(slot, Param)}


class Modifier(Wrapper):
    """A wrapper that users call by name, and that adds slots to the inner ones."""

    title: str

    def __init__(self, inner: Law, own: Mapping[str, Domain], *options: Hashable) -> None:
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


def known_support(law: Law, y: Expr, fixed: Values) -> tuple[Expr, Expr]:
    """The ends of the support, with NaN for one that free parameters set."""
    lower, upper = law.support({name: y.trace.lift(fixed.get(name, nan)) for name in law.domains})
    return y.trace.lift(lower), y.trace.lift(upper)
