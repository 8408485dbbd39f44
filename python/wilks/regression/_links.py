"""Links between a parameter and its predictor."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .._columns import Array
from .._domains import Domain
from .._evaluate import evaluate
from .._expr import Expr, Value, apply
from ..special import logit, ndtri

LinkName: TypeAlias = Literal["identity", "log", "logit", "probit", "cloglog", "inverse"]

# Beyond it the probability is 1 to a googol digits, and its derivatives would overflow.
_CLOGLOG_MOST = 300

# From the parameter to the predictor, and back.
_FORMULAS: dict[str, tuple[Callable[[Expr], Value], Callable[[Expr], Value]]] = {
    "identity": (lambda value: value, lambda eta: eta),
    "inverse": (lambda value: 1 / value, lambda eta: 1 / eta),
    "log": (np.log, np.exp),
    "logit": (logit, lambda eta: apply("expit", eta)),
    "probit": (ndtri, lambda eta: apply("ndtr", eta)),
    "cloglog": (
        lambda p: np.log(-np.log1p(-p)),
        lambda eta: 1 - np.exp(-np.exp(np.minimum(eta, _CLOGLOG_MOST))),
    ),
}

LINKS = tuple(_FORMULAS)


class Link(NamedTuple):
    """The link applies to ``(parameter - origin) / width``."""

    name: str
    origin: float = 0
    width: float = 1

    def predictor(self, value: Expr) -> Value:
        return _FORMULAS[self.name][0]((value - self.origin) / self.width)

    def parameter(self, eta: Expr) -> Value:
        return self.origin + self.width * _FORMULAS[self.name][1](eta)

    def parameter_at(self, predictor: Array) -> Array:
        return np.asarray(evaluate(Link.parameter, (self,), predictor, pure=True))

    @property
    def is_unit_free(self) -> bool:
        return self.name not in ("identity", "inverse")

    def stays_in(self, domain: Domain) -> bool:
        """Whether every predictor gives a value that the domain allows."""
        far = self.width * (inf if self.name == "log" else 1)
        ends = (self.origin, self.origin + far) if self.is_unit_free else (-inf, inf)
        return domain.lower <= min(ends) and max(ends) <= domain.upper


def link_for(name: str | None, domain: Domain) -> Link:
    """The links that suit a domain are stretched over it, and the first of them is the default."""
    has_lower, has_upper = domain.lower > -inf, domain.upper < inf
    if has_lower and has_upper and name in (None, "logit", "probit", "cloglog"):
        return Link(name or "logit", domain.lower, domain.upper - domain.lower)
    if has_lower != has_upper and name in (None, "log"):
        return Link("log", domain.lower) if has_lower else Link("log", domain.upper, -1)
    return Link(name or "identity")
