"""A law under other parameter names, as limits and the components of a larger law need it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._columns import Array
from ._expr import Expr, Value, Values
from ._family import ByName, Family
from ._law import Law, Limit


class Renamed(Law):
    def __init__(self, inner: Law, names: Mapping[str, str]) -> None:
        """`names` maps the inner law's names to new ones; the others stay."""
        self.inner = inner
        self.names = {name: names.get(name, name) for name in inner.domains}
        self.name, self.discrete, self.pure, self.singular = (
            inner.name,
            inner.discrete,
            inner.pure,
            inner.singular,
        )
        self.domains = self._outer(inner.domains)
        self.kinks = tuple(self.names[name] for name in inner.kinks)

    def _inner(self, p: Values) -> Values:
        return {name: p[new] for name, new in self.names.items() if new in p}

    def _outer(self, p: Values) -> Values:
        return {self.names.get(name, name): value for name, value in p.items()}

    def support(self, p: Values) -> tuple[Value, Value]:
        return self.inner.support(self._inner(p))

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        return self.inner.logpdf_inside(y, self._inner(p))

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        return self.inner.log_tail_inside(y, self._inner(p), upper)

    def quantile_inside(self, share: Expr, p: Values, upper: bool) -> Value:
        return self.inner.quantile_inside(share, self._inner(p), upper)

    def mean(self, p: Values) -> Value:
        return self.inner.mean(self._inner(p))

    def std(self, p: Values) -> Value:
        return self.inner.std(self._inner(p))

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        return [self._outer(start) for start in self.inner.starts(y, self._inner(fixed))]

    def closed_form(self, y: Expr, fixed: Values) -> Values | None:
        maximum = self.inner.closed_form(y, self._inner(fixed))
        return maximum and self._outer(maximum)

    def degenerate(self, y: Expr, p: Values) -> Value:
        return self.inner.degenerate(y, self._inner(p))

    def limits(self) -> list[Limit]:
        return [self._rename(limit) for limit in self.inner.limits()]

    def _rename(self, limit: Limit) -> Limit:
        law = Renamed(limit.law, self.names)
        return Limit(law, self._outer(limit.at), lambda p: self._outer(limit.near(law._inner(p))))

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], p: Values) -> Array | None:
        return self.inner.draw(rng, size, self._inner(p))

    def to_scipy(self, p: Values) -> Any:
        return self.inner.to_scipy(self._inner(p))


def limit(
    family: type[Family] | Law, at: Mapping[str, float], near: Callable[..., Values], **names: str
) -> Limit:
    """Declares that a family tends to `family` as some of its parameters go to `at`.

    `names` renames the limit's parameters: to the larger family's where they are the same, and to something
    else where they are not. `near` takes them by those names; see `Limit`.
    """
    law = Renamed(family if isinstance(family, Law) else family.formula_law, names)
    return Limit(law, at, ByName(near, 0, law.domains))
