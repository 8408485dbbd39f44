"""The bases of laws that are made of other laws."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence

from ._cache import cached_property
from ._domains import Domain
from ._expr import Expr, Trace, Value, Values
from ._law import Law, Limit
from ._model import show_slot


class Composite(Law):
    """Equal to any other of the same structure, so that equal models share their traces."""

    def __init__(self, parts: Sequence[Law], *options: Hashable) -> None:
        self._structure = (type(self), *parts, *options)
        self.discrete = parts[0].discrete
        self.periodic = any(part.periodic for part in parts)
        self.may_lack_mass = any(part.may_lack_mass for part in parts)
        self.pure = all(part.pure for part in parts)
        self.singular = any(part.singular for part in parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Composite) and self._structure == other._structure

    def __hash__(self) -> int:
        return hash(self._structure)

    def sketch(self, trace: Trace) -> list[Value]:
        parts = (part for part in self._structure if isinstance(part, Law))
        return [value for part in parts for value in part.sketch(trace)]

    @abstractmethod
    def describe(self, slots: Values) -> str:
        """The call that makes the model with these slots."""

    @abstractmethod
    def arrange(self, p: Values) -> Values:
        """The same distribution with its interchangeable parts in order, for numbers or traced values."""

    @abstractmethod
    def present(self, slots: Values) -> Values:
        """Fixed slots as users know them."""


class Wrapper(Composite):
    """A law that changes another. It forwards whatever a subclass leaves alone."""

    def __init__(self, inner: Law, own: Mapping[str, Domain], *options: Hashable) -> None:
        super().__init__([inner], *options)
        self.inner = inner
        self.own = own
        self.domains = {**self.to_outer(inner.domains), **own}
        self.kinks = tuple(self.to_outer(dict.fromkeys(inner.kinks)))

    @abstractmethod
    def around(self, inner: Law) -> Wrapper:
        """The same change of another law."""

    def to_inner(self, p: Values) -> Values:
        return {name: value for name, value in p.items() if name not in self.own}

    def to_outer(self, p: Values) -> Values:
        return p

    def own_of(self, p: Values) -> Values:
        return {name: p[name] for name in self.own if name in p}

    def inner_response(self, y: Expr, p: Values) -> Value:
        """What follows the inner law."""
        return y

    @cached_property
    def closed_ends(self) -> tuple[bool, bool]:
        return self.inner.closed_ends

    def support(self, p: Values) -> tuple[Value, Value]:
        return self.inner.support(self.to_inner(p))

    def degenerate(self, y: Expr, p: Values) -> Value:
        return self.inner.degenerate(self.inner_response(y, p), self.to_inner(p))

    def advice(self, status: str, stopped: Values) -> str | None:
        return self.inner.advice(status, self.to_inner(stopped))

    def limits(self) -> list[Limit]:
        return [
            self._lift(limit)
            for limit in self.inner.limits()
            if not limit.law.domains.keys() & self.own.keys()
        ]

    def _lift(self, limit: Limit) -> Limit:
        law = self.around(limit.law)
        return Limit(law, self.to_outer(limit.at), lambda p: self.to_outer(limit.near(law.to_inner(p))))

    def report(self, p: Values, free: list[str]) -> Values:
        inner = self.inner.report(self.to_inner(p), list(self.to_inner(dict.fromkeys(free))))
        return {**self.to_outer(inner), **{name: p[name] for name in free if name in self.own}}

    def unreport(self, start: Values) -> Values:
        return {**self.to_outer(self.inner.unreport(self.to_inner(start))), **self.own_of(start)}

    def arrange(self, p: Values) -> Values:
        return {**self.to_outer(arrange(self.inner, self.to_inner(p))), **self.own_of(p)}

    def present(self, slots: Values) -> Values:
        return {**self.to_outer(present(self.inner, self.to_inner(slots))), **self.own_of(slots)}


def arrange(law: Law, p: Values) -> Values:
    return law.arrange(p) if isinstance(law, Composite) else p


def present(law: Law, slots: Values) -> Values:
    return law.present(slots) if isinstance(law, Composite) else slots


def describe(law: Law, slots: Values) -> str:
    if isinstance(law, Composite):
        return law.describe(slots)
    return f"{law.name}({', '.join(keywords(slots))})".removesuffix("()")


def keywords(slots: Values) -> list[str]:
    return [f"{name}={show_slot(slot)}" for name, slot in slots.items() if show_slot(slot)]
