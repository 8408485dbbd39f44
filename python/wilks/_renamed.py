"""A law under other parameter names, as limits and the components of a larger law need it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ._expr import Expr, Value, Values
from ._family import ByName, Family
from ._law import OPEN, Law, Limit, Window
from ._variates import Variates
from ._wrapper import Wrapper, describe


class Renamed(Wrapper):
    def __init__(self, inner: Law, names: Mapping[str, str], prefix: str = "") -> None:
        """`names` maps the inner law's names to new ones; the others stay. All gain the prefix."""
        self.names = names
        self.prefix = prefix
        self.name = inner.name
        super().__init__(inner, {}, tuple(names.items()), prefix)

    def around(self, inner: Law) -> Renamed:
        return Renamed(inner, self.names, self.prefix)

    def to_inner(self, p: Values) -> Values:
        old = {self.names[name]: name for name in self.inner.domains if name in self.names}
        bare = {name.removeprefix(self.prefix): p[name] for name in p if name.startswith(self.prefix)}
        return {
            old.get(name, name): value
            for name, value in bare.items()
            if name in old or name not in self.names
        }

    def to_outer(self, p: Values) -> Values:
        return {self.prefix + self.names.get(name, name): value for name, value in p.items()}

    def describe(self, slots: Values) -> str:
        return describe(self.inner, self.to_inner(slots))

    def outside(self, y: Value, p: Values) -> tuple[Value, Value]:
        return self.inner.outside(y, self.to_inner(p))

    def touching(self, y: Expr, p: Values, side: int) -> dict[str, Value]:
        return dict(self.to_outer(self.inner.touching(y, self.to_inner(p), side)))

    def log_tail(self, y: Expr, p: Values, upper: bool) -> Value:
        return self.inner.log_tail(y, self.to_inner(p), upper)

    def log_between(self, lower: Expr, upper: Expr, p: Values) -> Value:
        return self.inner.log_between(lower, upper, self.to_inner(p))

    def expect(self, function: Callable[[Expr], Value], p: Values, window: Window = OPEN) -> Value:
        return self.inner.expect(function, self.to_inner(p), window)

    def logpdf_inside(self, y: Expr, p: Values) -> Value:
        return self.inner.logpdf_inside(y, self.to_inner(p))

    def log_tail_inside(self, y: Expr, p: Values, upper: bool) -> Value:
        return self.inner.log_tail_inside(y, self.to_inner(p), upper)

    def quantile_inside(self, share: Expr, p: Values, upper: bool) -> Value:
        return self.inner.quantile_inside(share, self.to_inner(p), upper)

    def mean(self, p: Values) -> Value:
        return self.inner.mean(self.to_inner(p))

    def std(self, p: Values) -> Value:
        return self.inner.std(self.to_inner(p))

    def starts(self, y: Expr, fixed: Values) -> list[Values]:
        return [self.to_outer(start) for start in self.inner.starts(y, self.to_inner(fixed))]

    def closed_form(self, y: Expr, fixed: Values) -> Values | None:
        maximum = self.inner.closed_form(y, self.to_inner(fixed))
        return maximum and self.to_outer(maximum)

    def variate(self, rng: Variates, p: Values) -> Value:
        return self.inner.variate(rng, self.to_inner(p))

    def to_scipy(self, p: Values) -> Any:
        return self.inner.to_scipy(self.to_inner(p))


def limit(
    family: type[Family] | Law, at: Mapping[str, float], near: Callable[..., Values], **names: str
) -> Limit:
    """Declares that a family tends to `family` as some of its parameters go to `at`.

    `names` renames the limit's parameters: to the larger family's where they are the same, and to something
    else where they are not. `near` takes them by those names; see `Limit`.
    """
    law = Renamed(family if isinstance(family, Law) else family.formula_law, names)
    return Limit(law, at, ByName(near, 0, law.domains))
